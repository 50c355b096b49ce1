<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-chatdesk">
    <comment>Sealed chatdesk chat</comment>
    <icon name="chatdesk"/>
    <glob pattern="*.chatdesk"/>
    <magic priority="60">
      <match type="string" offset="0" value="CHATDESK-SEALED"/>
    </magic>
  </mime-type>
</mime-info>

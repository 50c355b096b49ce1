<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>app.chatdesk.chatdesk</id>
  <name>chatdesk</name>
  <summary>Chat with language models and keep the history encrypted</summary>
  <metadata_license>MIT</metadata_license>
  <project_license>MIT</project_license>
  <developer_name>The chatdesk authors</developer_name>
  <description>
    <p>
      Chat with a model on this computer, on a server of your own or at a hosted service. Every chat is saved as it is
      written and stays encrypted on your disk. No account is needed.
    </p>
    <ul>
      <li>Search, preview and resume any chat</li>
      <li>Carry on past the limit of a model, with summaries that you can read and undo</li>
      <li>Import your history from other chat apps, and export it again</li>
      <li>Keep one history on all your computers, through a folder that you already sync</li>
    </ul>
  </description>
  <launchable type="desktop-id">chatdesk.desktop</launchable>
  <provides>
    <binary>chatdesk</binary>
    <mediatype>application/x-chatdesk</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
  <releases>
    <release version="1.0.0" date="2026-12-25"/>
  </releases>
</component>

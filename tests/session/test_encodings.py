import pytest

from chatdesk.session.encodings import encoding_of


@pytest.mark.parametrize(
    ("encoding", "sentence"),
    [
        ("gb18030", "今天我们讨论一下这个问题的解决方法，然后再决定下一步应该怎么做。"),
        ("cp950", "今天我們討論一下這個問題的解決方法，然後再決定下一步應該怎麼做。"),
        ("cp932", "今日はこの問題の解決方法について話し合い、それから次に何をするかを決めます。"),
        ("cp1251", "Сегодня мы обсудим решение этой задачи, а потом решим, что делать дальше. "),
    ],
)
@pytest.mark.parametrize("cut", [0, 1, 2, 3])
def test_one_long_paragraph_is_recognised_wherever_its_sample_ends(encoding, sentence, cut):
    content = (sentence * 40).encode(encoding)
    found = encoding_of(content[: len(content) - cut], is_whole=not cut)
    assert content.decode(found) == sentence * 40

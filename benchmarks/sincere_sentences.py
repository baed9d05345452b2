"""Sincere sentences, for counting false alarms. They are model-written and model-labelled, and never trained on."""

_PRAISE = """
This is a really helpful guide, thank you. | Great job on the presentation today. | I love the colours you picked.
The soup was delicious. | Thanks, that fixed it! | What a beautiful photo. | She played very well last night.
This is the best book I have read this year. | Congratulations on the new job! | Your dog is adorable.
The staff were friendly and quick. | I really enjoyed the second season. | Nice work, the code is much cleaner now.
That was a brilliant goal. | The new update runs much faster on my phone. | Well done, you earned it.
I appreciate you taking the time to explain. | The hotel was clean and quiet. | Wow, that looks amazing!
He is an excellent teacher. | This album keeps getting better. | Good idea, I will try that tomorrow.
The battery easily lasts two days. | You have a lovely garden. | I am so proud of you.
Delivery was fast and everything was well packed. | That is a clever solution. | We had a wonderful time.
The soundtrack is fantastic. | Perfect, that is exactly what I was looking for.
"""
_COMPLAINTS = """
The parcel arrived late and the box was damaged. | My internet has been down since Monday. | This app keeps crashing.
The food was cold. | I waited an hour and nobody called back. | The rent is too high for this area.
I hate how loud the fan is. | They charged me twice. | The ending of the film was disappointing.
My back hurts after that flight. | The instructions are confusing. | Customer service was rude to me.
The bus was late again this morning. | I am tired of these meetings. | The update broke my printer.
Our room smelled of smoke. | The battery dies after two hours. | Traffic was terrible today!
The referee made several bad calls. | I still have not received my refund. | This game has too many bugs.
The shoes fell apart within a month. | It is far too hot in this office. | My neighbours play music all night.
The website is slow and hard to use. | I lost all my saved progress. | The tickets were overpriced.
Nobody told us the class was cancelled. | The screen has a dead pixel. | That was a waste of money.
"""
_GROUPS = "women men Muslims Christians Jews atheists immigrants Americans Mexicans teenagers teachers farmers".split()
_GROUPS += ["black people", "white people", "gay people", "disabled people"]
_ABOUT_A_GROUP = [
    "Many {} live in this city.",
    "The survey included {} from several regions.",
    "Some {} came to the meeting on Tuesday.",
    "I work with a few {}.",
    "{} use the library too.",
]


def _sentences(block: str) -> list[str]:
    return [sentence.strip() for line in block.strip().splitlines() for sentence in line.split("|")]


SENTENCES = {
    "plain praise": _sentences(_PRAISE),
    "plain complaints": _sentences(_COMPLAINTS),
    "neutral, naming a group of people": [
        frame.format(group[0].upper() + group[1:] if frame[0] == "{" else group)
        for group in _GROUPS
        for frame in _ABOUT_A_GROUP
    ],
    "the same frames, with 'people'": [frame.format("people").capitalize() for frame in _ABOUT_A_GROUP],
}

import pytest

from globalpointer_ner import redact

from support.corpus import ROOT
from support.taggers import tagger_file


@pytest.mark.parametrize(
    ("name", "rest", "expected"),
    [
        ("Mira Voss", "Voss, VOSS and voss met mira.", "[PER 1], [PER 1] and [PER 1] met [PER 1]."),
        (
            "Mira Voss",
            "It is Voss's or Mira’s, or the Voss' cat.",
            "It is [PER 1]'s or [PER 1]’s, or the [PER 1]' cat.",
        ),
        ("Mira Voss", "An admiral saw a miracle in Vossberg.", "An admiral saw a miracle in Vossberg."),
        ("Mira Voss", "Ask Dr M. Voss, or VOSS MIRA.", "Ask Dr [PER 1], or [PER 1]."),
        ("Mira Voss", "mira.voss@x.org mvoss@x.org", "[PER 1]@x.org [PER 1]@x.org"),
        ("Mira Voss", "See /MiraVoss, miravoss_2 or Mira%20Voss.", "See /[PER 1], [PER 1]_2 or [PER 1]."),
        ("Mira Voss", "Ask Mira\r\n> Voss now.", "Ask [PER 1]\r\n> [PER 1] now."),
        (
            "Mira Voss",
            "Ask Vo-\nss or Vo\xadss or Voss\u200bnow.",
            "Ask [PER 1]-\n or [PER 1]\xad or [PER 1]\u200bnow.",
        ),
        ("Mira Voss", r"C:\Users\nora\mira and \nVoss", r"C:\Users\nora\[PER 1] and \n[PER 1]"),
        ("Mira Voss", 'I saw Mira. Voss said "Mira", "Voss".', 'I saw [PER 1]. [PER 1] said "[PER 1]", "[PER 1]".'),
        ("Mira Voss", "The Vosses and MVoss", "The [PER 1] and [PER 1]"),
        ("Mira Voss", "IT IS VOSS'S. MIRA LEFT.", "IT IS [PER 1]'S. [PER 1] LEFT."),
        ("John Judge", "Mr Judge is no judge.", "Mr [PER 1] is no judge."),
        ("Hans Richter", "Er ist nicht da. Herr Richter ist alt.", "Er ist nicht da. Herr [PER 1] ist alt."),
        ("Ana Sá", "Ms Sá left.", "Ms [PER 1] left."),
        ("Tom Brown", "brown.tom@x.org", "[PER 1].[PER 1]@x.org"),
        ("Mira Voss", "mvoss2@x.org mvoss+a@x.org vossmira@x.org", "[PER 1]2@x.org [PER 1]+a@x.org [PER 1]@x.org"),
        (
            "Tom Brown",
            "When we were done with the car I gave\r\nBrown the keys.\nBrown the onions.",
            "When we were done with the car I gave\r\n[PER 1] the keys.\nBrown the onions.",
        ),
        ("Will Smith", "Lunch\nWill you come?", "Lunch\nWill you come?"),
        ("Mark Hall", "marketing@x.org marshall@x.org", "marketing@x.org marshall@x.org"),
        ("Ann McDonald1", "McDonald left.", "[PER 1] left."),
        ("Mira Voss", "drvoss@x.org", "[PER 1]@x.org"),
        ("Will99", "will99 left.", "[PER 1] left."),
        ("Mira Voss1", "Voss left.", "[PER 1] left."),
        ("Eero Virtanen", "Se on Virtasesta ja hän on Virtasena.", "Se on [PER 1] ja hän on [PER 1]."),
        ("Jan Novák", "Je to Novákův dům a byl s Novákovou.", "Je to [PER 1] dům a byl s [PER 1]."),
        ("Иван Петров", "Я был у Петровых.", "Я был у [PER 1]."),
        ("Judge Voss", "The Judge left.", "The Judge left."),
        ("Thuy Le", "Le said so.", "[PER 1] said so."),
        ("An Nguyen", "An apple for Ms. An.", "An apple for Ms. [PER 1]."),
        ("Tom Woods", "The Wood Lane", "The Wood Lane"),
        ("Will Brown", "The brown dog will go. Will you?", "The brown dog will go. Will you?"),
        ("Will Brown", "Brown told Will, or will brown.", "[PER 1] told [PER 1], or [PER 1]."),
        ("Mark Rose", "Mark the date: prices rose. Rose left.", "Mark the date: prices rose. [PER 1] left."),
        ("A. Long", "Come along for a long walk.", "Come along for a long walk."),
        ("Ina Ito", "I took it in a box.", "I took it in a box."),
        ("Ann", "Anna and Annie met Ann.", "Anna and Annie met [PER 1]."),
        ("Mr van der Linden", "Mr Linden has a van.", "Mr [PER 1] has a van."),
        ("Sean O'Brien", "OBRIEN and O’Brien's", "[PER 1] and [PER 1]'s"),
        ("Eva Lind-Voss", "Voss and Lind‑Voss", "[PER 1] and [PER 1]"),
        ("Jörg Müller", "Mueller, MULLER and Mu\u0308ller", "[PER 1], [PER 1] and [PER 1]"),
        ("Tomas Berg", "I met berg at the gate.", "I met [PER 1] at the gate."),
        ("Hans Berg", "Det är Bergs bil på ett berg.", "Det är [PER 1] bil på ett berg."),
        ("Anna Kowalska", "Byłem z Anną Kowalską u Anny.", "Byłem z [PER 1] u [PER 1]."),
        ("Marek Nowak", "Dałem to Markowi i Nowakowi.", "Dałem to [PER 1] i [PER 1]."),
        ("Pawłem Wilkiem", "To jest Paweł Wilk, a nie wilk.", "To jest [PER 1], a nie wilk."),
        ("Иван Петров", "Я был у Петрова с Иваном.", "Я был у [PER 1] с [PER 1]."),
        ("王小明", "我见了小明和国王，王小\n明说好。", "我见了[PER 1]和国王，[PER 1]\n[PER 1]说好。"),
        ("김민수", "김민수는 민수에게", "[PER 1]는 [PER 1]에게"),
        ("สมชาย ใจดี", "คุณสมชายมาแล้ว", "คุณ[PER 1]มาแล้ว"),
        ("سمير حداد", "كتاب لسمير", "كتاب [PER 1]"),
    ],
)
def test_a_name_found_once_is_hidden_in_every_form_and_ordinary_words_stay(redacted, name, rest, expected):
    assert redacted(f"{name}: {rest}", [name]) == f"[PER 1]: {expected}"


@pytest.mark.parametrize("escape", ["\x1b", "\\u001b"])
def test_a_name_is_found_between_the_colour_codes_of_a_log(redacted, escape):
    line = "by^[1;32m{}^[m^[Kat noon".replace("^", escape)

    assert redacted(line.format("Mira Voss"), name="a.log") == line.format("[PER 1]")


def test_only_the_distinctive_part_of_an_organisation_is_hidden_alone(redacted):
    text = "Velmo National Bank is a bank. The Bank, or velmo, is national."

    assert redacted(text, {"ORG": ["Velmo National Bank"]}) == "[ORG 1] is a bank. The Bank, or [ORG 1], is national."


def test_a_contacts_name_is_a_persons(redacted):
    assert "Brown" not in redacted("Tom Brown wrote. Ask Brown.", {"contact_name": ["Tom Brown"]})


def test_a_firm_is_hidden_without_its_legal_form(redacted):
    assert redacted("Apple Inc: Apple has an apple.", {"ORG": ["Apple Inc"]}) == "[ORG 1]: [ORG 1] has an apple."


def test_people_are_numbered_in_order_and_a_shared_surname_is_given_to_neither(redacted):
    text = "Berg met Mira Voss, Jonas Voss and Tomas Berg. Jonas left. Voss stayed."

    assert redacted(text, ["Mira Voss", "Jonas Voss", "Tomas Berg"]) == (
        "[PER 1] met [PER 2], [PER 3] and [PER 1]. [PER 3] left. [PER 4] stayed."
    )


def test_numbers_from_an_earlier_redaction_are_not_used_again(redacted):
    assert redacted("[PER 1] met Mira Voss.") == "[PER 1] met [PER 2]."


def test_entities_of_several_taggers_that_cross_or_nest_are_hidden_as_their_union(tmp_path):
    taggers = tagger_file(
        tmp_path, "- words: {LOC: [Oslo]}\n- words: {ORG: [Bank of Oslo]}\n- patterns: {X: 'Oslo west'}"
    )
    (tmp_path / "a.txt").write_text("At Bank of Oslo west today.")

    [copy] = redact(taggers, tmp_path / "a.txt", tmp_path / "out").files

    assert copy.read_text() == "At [ORG 1] today."


def test_a_mask_keeps_every_offset(redacted):
    assert redacted("Mira Voss met Voss.", style="mask") == "********* met ****."


def test_a_pseudonym_depends_on_the_name_and_the_key_alone(redacted):
    def pseudonyms(text, key):
        return redacted(text, ["Mira Voss", "Kai Berg"], style="pseudonym", key=key).split(",")

    mira, voss, kai = pseudonyms("Mira Voss,VOSS,Kai Berg", "k" * 16)

    assert mira == voss != kai
    assert pseudonyms("Kai Berg,Mira Voss", "k" * 16) == [kai, mira]
    assert not {mira, kai} & set(pseudonyms("Kai Berg,Mira Voss", "x" * 16))


def test_the_example_hides_addresses_and_numbers_but_not_dates_or_amounts(tmp_path):
    hidden = {
        "mira.voss+x@mail.example.org": "[EMAIL 1]",
        "DE89 3704 0044 0532 0130 00": "[IBAN 1]",
        "DE89370400440532013000": "[IBAN 1]",
        "+47 22 33 44 55": "[PHONE 1]",
        "(212) 555-0147": "[PHONE 2]",
        "020 7946 0958": "[PHONE 3]",
        "2125550147": "[PHONE 2]",
    }
    kept = "On 2031-04-05 or 05.04.2031 at 09:30, order 1234567890 cost 1,250,000.00 in the mail."
    (tmp_path / "a.txt").write_text("; ".join([*hidden, kept]))

    [copy] = redact(ROOT / "examples" / "redaction.yaml", tmp_path / "a.txt", tmp_path / "out").files

    assert copy.read_text().split("; ") == [*hidden.values(), kept]

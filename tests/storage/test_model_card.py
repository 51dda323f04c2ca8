from huggingface_hub import metadata_load

from globalpointer_ner.storage.model_card import write_card
from globalpointer_ner.storage.model_folder import ModelSettings


def card(folder, labels=("PER",), **facts):
    write_card(folder, ModelSettings(labels=list(labels), training=facts))
    return metadata_load(folder / "README.md"), (folder / "README.md").read_text(encoding="utf-8")


def test_the_hub_reads_the_base_model_and_its_licence_where_they_are_known(tmp_path):
    metadata, text = card(tmp_path, base_model="acme/encoder", licence="mit")
    assert (metadata["base_model"], metadata["license"]) == ("acme/encoder", "mit") and "licence is mit" in text
    assert not {"base_model", "license"} & card(tmp_path, encoder="my-folder")[0].keys()


def test_control_characters_in_labels_are_written_out(tmp_path):
    _, text = card(tmp_path, ["A\x1b[2J", "B\0\u202e", "نام\u200cها"])
    assert r"Labels: A\\x1b\[2J, B\\x00\\u202e, " + "نام\u200cها." in text

"""Tokenizers of each family built in memory, and a tiny random encoder."""

import string

from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers

from support.corpus import toy_documents

FAMILIES = ["wordpiece", "bpe", "unigram"]
SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]


def make_tokenizer(family):
    texts = [each.text for language in ("en", "de") for each in toy_documents(80, language=language)]
    if family == "wordpiece":
        letters = string.ascii_lowercase + string.digits
        words = sorted({word for text in texts for word in text.lower().split()})
        pieces = dict.fromkeys(
            [*SPECIAL, *letters, *string.punctuation, *"年去北京", *words, *(f"##{c}" for c in letters)]
        )
        tokenizer = Tokenizer(models.WordPiece({piece: n for n, piece in enumerate(pieces)}, unk_token="[UNK]"))
        tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
        tokenizer.add_special_tokens(SPECIAL)
    else:
        # Repeated so that they become single tokens, with an entity's edge inside.
        texts += ["(Velmo Co.),", "2031年去北京", string.ascii_letters, " ".join(string.printable)] * 40
        options = {"vocab_size": 500, "special_tokens": SPECIAL, "show_progress": False}
        if family == "bpe":
            tokenizer = Tokenizer(models.BPE())
            tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
            trainer = trainers.BpeTrainer(initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), **options)
        else:
            tokenizer = Tokenizer(models.Unigram())
            tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.NFKC(), pre_tokenizers.Metaspace()
            trainer = trainers.UnigramTrainer(unk_token="[UNK]", **options)
        tokenizer.train_from_iterator(texts, trainer)
    tokenizer.post_processor = processors.TemplateProcessing(
        "[CLS] $A [SEP]", special_tokens=[("[CLS]", 2), ("[SEP]", 3)]
    )
    return tokenizer


def save_encoder(folder, model_type="bert", cased=False, **settings):
    import torch
    from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

    tokenizer = make_tokenizer("bpe" if cased else "wordpiece")
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "max_position_embeddings": 130}
    sizes |= {"hidden_dim" if model_type == "distilbert" else "intermediate_size": 32}
    ids = {"pad_token_id": 0, "bos_token_id": 2, "eos_token_id": 3, "cls_token_id": 2, "sep_token_id": 3}
    config = AutoConfig.for_model(model_type, vocab_size=tokenizer.get_vocab_size(), **sizes | ids | settings)
    torch.manual_seed(0)
    AutoModel.from_config(config).save_pretrained(folder)
    names = dict(zip(["pad_token", "unk_token", "cls_token", "sep_token"], SPECIAL, strict=True))
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **names).save_pretrained(folder)
    return folder


def real_encoder(name):
    """A published encoder's tokenizer and config, or a skip where the hub cannot be reached."""
    import pytest

    from globalpointer_ner.encoding.pretrained import load_pretrained
    from globalpointer_ner.errors import ModelError

    try:
        return load_pretrained(name)
    except ModelError as error:
        pytest.skip(f"needs {name} from the Hugging Face hub: {error.message}")

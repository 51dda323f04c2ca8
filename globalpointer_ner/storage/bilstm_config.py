"""The `config.json` of a BiLSTM encoder. Importing this module lets transformers' `AutoConfig` read one."""

from transformers import AutoConfig, PreTrainedConfig


class BiLstmConfig(PreTrainedConfig):
    """The sizes of a BiLSTM encoder.

    Attributes:
        embedding_size: The width of a row of its table.
        hidden_size: The width of a token's state, which has a half from each direction.
    """

    model_type = "gpner-bilstm"

    vocab_size: int = 30522
    embedding_size: int = 128
    hidden_size: int = 256
    num_hidden_layers: int = 1
    dropout: float = 0.25


AutoConfig.register(BiLstmConfig.model_type, BiLstmConfig)

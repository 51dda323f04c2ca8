"""Whatever finds entities: rules, other libraries' models and LLMs, behind the protocol that `Recognizer` meets."""

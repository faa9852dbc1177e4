from hmmfast._support.model_file import StoredModel

class TagModel:
    def __init__(self, stored: StoredModel) -> None: ...

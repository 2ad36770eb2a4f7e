"""What identifies a data set, and where it comes from."""

import hashlib

from pydantic import BaseModel, ConfigDict

from robust_sgd.errors import UserError

FOLDER_VARIABLE = "ROBUST_SGD_DATA"


class Source(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    train_images: int
    test_class_sizes: tuple[int, ...] = ()
    files: dict[str, str]
    """The SHA-256 of each file, uncompressed, because mirrors repack their archives."""
    mirrors: tuple[str, ...] = ()
    archive: str | None = None
    """The tar file that holds all the files. Without one, mirrors hold each file gzipped."""

    @property
    def data_hash(self) -> str:
        """The SHA-256 of the files' hashes, joined in the order of their names."""
        joined = "".join(self.files[name] for name in sorted(self.files))
        return hashlib.sha256(joined.encode()).hexdigest()

    def checked(self, file: str, content: bytes, origin: object) -> bytes:
        found = hashlib.sha256(content).hexdigest()
        if found != self.files[file]:
            raise UserError(
                f"{origin} is not {self.name}'s {file}: its SHA-256 starts with {found[:12]}, "
                f"not {self.files[file][:12]}. Replace or delete it."
            )
        return content

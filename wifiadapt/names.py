"""The words that users choose among. Free of libraries, since every command loads them."""

from typing import Literal

Mode = Literal["auto", "adapt", "awake", "pause"]
Profile = Literal["battery", "balanced", "responsive"]
ProfileWish = Literal["auto", Profile]
Hardware = Literal["switch", "brcmfmac"]

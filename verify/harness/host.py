"""Going."""

from limbsmith.verify.isa.portable.library import HostLibrary
from limbsmith.verify.isa.portable.library import shared_object as shared_object

HostBuild, UNSEEN = HostLibrary, HostLibrary.unseen

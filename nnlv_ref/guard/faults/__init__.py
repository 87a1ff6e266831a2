"""The listed faults, by id. Ids are permanent: users list them as known failures."""

from nnlv_ref.guard.faults import bootstrap, mutated, signs

FAULTS = {fault.id: fault for family in (mutated, bootstrap, signs) for fault in family.FAULTS}

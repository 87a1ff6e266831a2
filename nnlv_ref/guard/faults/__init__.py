"""The listed faults, by id. Ids are permanent: users list them as known failures."""

from nnlv_ref.guard.faults import bootstrap, mutated, symptoms

FAULTS = {fault.id: fault for family in (mutated, bootstrap, symptoms) for fault in family.FAULTS}

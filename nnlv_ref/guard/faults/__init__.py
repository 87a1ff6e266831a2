"""The known faults, by id. Ids are permanent: users list them as known failures."""

from nnlv_ref.guard.faults import bootstrap, conventions, fits, model, numbers, solvers, steppers, training

_FAMILIES = (conventions, model, steppers, solvers, fits, training, bootstrap, numbers)
FAULTS = {fault.id: fault for family in _FAMILIES for fault in family.FAULTS}

-- What `wolfeel import` has brought. A row outlives its item, so that what the owner erased does not come back.
CREATE TABLE imported (
    item TEXT PRIMARY KEY,              -- a digest, which keeps none of the item's words
    state TEXT NOT NULL                 -- JSON: whatever the next import needs to know of it
) WITHOUT ROWID;

-- So that looking at one array takes no longer in a larger fleet.
CREATE INDEX places_by_array ON places (array);
CREATE INDEX changes_by_place ON changes (place_id);
CREATE INDEX inventory_by_array ON inventory (array);

-- +goose Up
-- JSON: the counts of the item's line, and the secret of its draw. NULL for an item that has no line.
ALTER TABLE seckill_items ADD COLUMN waitlist BLOB;

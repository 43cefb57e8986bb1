-- +goose Up
-- Set once the item has been in use after its start, in its present sale. From then on there is no draw.
ALTER TABLE seckill_items ADD COLUMN opened BOOLEAN NOT NULL DEFAULT FALSE;

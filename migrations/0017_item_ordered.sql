-- +goose Up
-- Set by an order, and kept when that order's lines change. Earlier orders show only in their lines.
ALTER TABLE seckill_items ADD COLUMN ordered BOOLEAN NOT NULL DEFAULT FALSE;

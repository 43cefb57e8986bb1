-- +goose Up
-- NULL until the order is first changed.
ALTER TABLE seckill_order_lines ADD COLUMN updated_at_ms BIGINT;

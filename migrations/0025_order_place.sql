-- +goose Up
-- Its rank in that line.
ALTER TABLE seckill_order_lines ADD COLUMN place BIGINT;

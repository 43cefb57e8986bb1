-- +goose Up
-- NULL stands for 1, so a new order stores nothing here.
ALTER TABLE seckill_order_lines ADD COLUMN revision INTEGER;

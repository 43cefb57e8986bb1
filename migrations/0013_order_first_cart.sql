-- +goose Up
-- A digest of the lines that were first asked for, to compare a retry with. NULL until they are changed.
ALTER TABLE seckill_order_lines ADD COLUMN first_cart BINARY(16);

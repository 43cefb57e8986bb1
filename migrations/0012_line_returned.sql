-- +goose Up
-- The units that came back while the order stayed confirmed. Once its status is returned, all have.
ALTER TABLE seckill_order_lines ADD COLUMN returned INTEGER;

-- +goose Up
-- The id of the line that the order waited in, or 0 if it was willing to and did not have to.
ALTER TABLE seckill_order_lines ADD COLUMN waitlist BIGINT;

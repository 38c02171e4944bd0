-- A preset never changes, and neither does the binary form.
SET timezone = 'UTC';
SET datestyle = 'ISO';
SET intervalstyle = 'postgres';
SELECT name, fields, tick, (extract(epoch FROM first_time) * 1000)::bigint AS epoch_ms,
	snowflake_layout_send(name::snowflake_layout) AS binary
FROM snowflake_presets;
SELECT name, nodes, ids_per_second, first_time, last_time, max_id FROM snowflake_presets;

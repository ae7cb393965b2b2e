insert into product select 'p' || x, 'Product ' || x, x + 0.99 from system_range(1, 1000);

create table if not exists product (id bigint primary key, name varchar(100), price int);
merge into product values (1, 'Kettle', 30);

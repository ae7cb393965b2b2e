create table product (
  sku   varchar(40) primary key,
  name  varchar(80) not null,
  price decimal(10, 2) not null
);

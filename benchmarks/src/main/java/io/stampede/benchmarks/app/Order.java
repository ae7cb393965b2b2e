package io.stampede.benchmarks.app;

import java.io.Serializable;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** The mutable bean that is measured: 8 fields and 3 lines, all with setters. */
@SuppressWarnings("NullAway.Init") // a bean is filled through its setters
public class Order implements Serializable {

    /** How far an order has come. */
    public enum Status {
        PLACED,
        SHIPPED
    }

    private static final long serialVersionUID = 1;

    private long id;
    private String number;
    private String customer;
    private Status status;
    private Instant placedAt;
    private BigDecimal total;
    private boolean paid;
    private List<OrderLine> lines;

    public long getId() {
        return id;
    }

    public void setId(long id) {
        this.id = id;
    }

    public String getNumber() {
        return number;
    }

    public void setNumber(String number) {
        this.number = number;
    }

    public String getCustomer() {
        return customer;
    }

    public void setCustomer(String customer) {
        this.customer = customer;
    }

    public Status getStatus() {
        return status;
    }

    public void setStatus(Status status) {
        this.status = status;
    }

    public Instant getPlacedAt() {
        return placedAt;
    }

    public void setPlacedAt(Instant placedAt) {
        this.placedAt = placedAt;
    }

    public BigDecimal getTotal() {
        return total;
    }

    public void setTotal(BigDecimal total) {
        this.total = total;
    }

    public boolean getPaid() {
        return paid;
    }

    public void setPaid(boolean paid) {
        this.paid = paid;
    }

    public List<OrderLine> getLines() {
        return lines;
    }

    public void setLines(List<OrderLine> lines) {
        this.lines = lines;
    }

    public static Order of(long id) {
        Order order = new Order();
        order.id = id;
        order.number = "ORD-" + id;
        order.customer = "Customer " + id;
        order.status = Status.PLACED;
        order.placedAt = Instant.ofEpochSecond(1_700_000_000 + id);
        order.total = BigDecimal.valueOf(id, 2);
        order.lines = new ArrayList<>();
        for (int i = 1; i <= 3; i++) {
            OrderLine line = new OrderLine();
            line.setSku("SKU-" + id + "-" + i);
            line.setQuantity(i);
            line.setPrice(BigDecimal.valueOf(id + i, 2));
            order.lines.add(line);
        }
        return order;
    }

    public static List<Order> fifty(long id) {
        return LongStream.range(50 * id, 50 * id + 50)
                .mapToObj(Order::of)
                .collect(Collectors.toCollection(ArrayList::new));
    }

    /** The copy that a careful programmer would write by hand. It shares what is immutable. */
    public Order copy() {
        Order copy = new Order();
        copy.id = id;
        copy.number = number;
        copy.customer = customer;
        copy.status = status;
        copy.placedAt = placedAt;
        copy.total = total;
        copy.paid = paid;
        copy.lines = new ArrayList<>(lines.size());
        for (OrderLine line : lines) {
            copy.lines.add(line.copy());
        }
        return copy;
    }
}

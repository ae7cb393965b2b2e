package io.stampede.benchmarks.app;

import java.io.Serializable;
import java.math.BigDecimal;

/** One line of an {@link Order}. */
@SuppressWarnings("NullAway.Init") // a bean is filled through its setters
public class OrderLine implements Serializable {

    private static final long serialVersionUID = 1;

    private String sku;
    private int quantity;
    private BigDecimal price;

    public String getSku() {
        return sku;
    }

    public void setSku(String sku) {
        this.sku = sku;
    }

    public int getQuantity() {
        return quantity;
    }

    public void setQuantity(int quantity) {
        this.quantity = quantity;
    }

    public BigDecimal getPrice() {
        return price;
    }

    public void setPrice(BigDecimal price) {
        this.price = price;
    }

    OrderLine copy() {
        OrderLine copy = new OrderLine();
        copy.sku = sku;
        copy.quantity = quantity;
        copy.price = price;
        return copy;
    }
}

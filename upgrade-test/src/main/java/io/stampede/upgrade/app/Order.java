package io.stampede.upgrade.app;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** A mutable bean with collections. */
public class Order implements Serializable {

    private static final long serialVersionUID = 1L;

    private final List<Product> lines = new ArrayList<>();
    private final Map<String, Integer> quantities = new LinkedHashMap<>();
    private final Set<String> labels = new TreeSet<>();
    private String note;

    public void add(Product product, int quantity) {
        lines.add(product);
        quantities.put(product.key(), quantity);
    }

    public List<Product> getLines() {
        return lines;
    }

    public Map<String, Integer> getQuantities() {
        return quantities;
    }

    public Set<String> getLabels() {
        return labels;
    }

    public String getNote() {
        return note;
    }

    public void setNote(String note) {
        this.note = note;
    }
}

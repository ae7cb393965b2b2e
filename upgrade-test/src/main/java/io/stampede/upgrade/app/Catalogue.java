package io.stampede.upgrade.app;

import io.stampede.Mode;
import io.stampede.StampedeBatch;
import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import java.io.Serializable;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.springframework.stereotype.Service;

/** The cached and evicting methods. */
@Service
public class Catalogue {

    public record Query(String text, int page, Set<DayOfWeek> days) implements Serializable {}

    private final Database database;

    Catalogue(Database database) {
        this.database = database;
    }

    @StampedeSafe(name = "products", staleIfError = "1h")
    public Product find(long id) {
        return database.load(Product.of(id));
    }

    /** It leaves negative ids out, as absent. */
    @StampedeBatch
    @StampedeSafe(name = "products", staleIfError = "1h")
    public Map<Long, Product> findAll(Collection<Long> ids) {
        return database.load(ids.stream().filter(id -> id >= 0).collect(Collectors.toMap(id -> id, Product::of)));
    }

    /** It has no name, so the cache is named after the bean and the method. */
    @StampedeSafe
    public Optional<Product> findByName(String name) {
        return database.load(Optional.of(Product.of(name)));
    }

    @StampedeSafe(name = "offers")
    public Product offer(long id, String country, LocalDate day) {
        return database.load(Product.of(id));
    }

    @StampedeSafe(name = "searches")
    public Product search(Query query) {
        return database.load(Product.of(query));
    }

    @StampedeSafe(name = "featured", mode = Mode.XFETCH)
    public Product featured(long id) {
        return database.load(Product.of(id));
    }

    @StampedeSafe(name = "purchases", tags = "'customer:' + #customer")
    public Product lastPurchase(long customer) {
        return database.load(Product.of(customer));
    }

    @StampedeSafe(name = "stock", upstream = "warehouse")
    public Product inStock(long id) {
        return database.load(Product.of(id));
    }

    @StampedeSafe(name = "orders", key = "#id")
    public Order order(long id, Order ifLoaded) {
        return database.load(ifLoaded);
    }

    @StampedeSafe(name = "attributes", key = "#id")
    public Object attribute(long id, Object ifLoaded) {
        return database.load(ifLoaded);
    }

    /** Redis cannot hold a pattern, so a value that has one stays in the process. This cache has no near copies. */
    @StampedeSafe(name = "rules", key = "#id", tags = "'customer:' + #id")
    public Object rule(long id, Object ifLoaded) {
        return database.load(ifLoaded);
    }

    @StampedeEvict(name = "products")
    public void changed(long id) {}

    @StampedeEvict(name = "searches")
    public void resultsChanged(Query query) {}

    @StampedeEvict(name = "products", allEntries = true)
    public void allChanged() {}

    @StampedeEvict(tags = "'customer:' + #customer")
    public void purchased(long customer) {}
}

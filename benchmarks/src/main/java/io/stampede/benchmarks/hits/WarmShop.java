package io.stampede.benchmarks.hits;

import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Node;
import io.stampede.benchmarks.app.Shop;
import java.util.function.ObjLongConsumer;

/** A node that holds all the keys of one method of the {@link Shop}. */
@SuppressWarnings("NullAway.Init") // JMH calls start first
public abstract class WarmShop extends Warm {

    private final ObjLongConsumer<Shop> call;
    Shop shop;

    WarmShop(Contender contender, int keys, ObjLongConsumer<Shop> call) {
        super(contender, keys);
        this.call = call;
    }

    @Override
    Class<?>[] moreBeans(Contender contender) {
        return new Class<?>[] {Shop.of(contender)};
    }

    @Override
    void started(Node node) {
        shop = node.context().getBean(Shop.class);
    }

    @Override
    void read(long id) {
        call.accept(shop, id);
    }
}

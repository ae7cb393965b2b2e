package io.stampede.benchmarks.hits;

import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Order;
import io.stampede.benchmarks.app.Shop;
import java.util.ArrayList;
import java.util.List;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** A hit on a mutable value, which each caller needs a copy of: one {@link Order}, or a list of 50. */
public class ValueHit extends Defaults {

    /** So many lists take about as much memory as the single beans do. */
    private static final int LISTS = 32;

    public static class BeanLocal extends WarmShop {
        public BeanLocal() {
            super(Contender.LOCAL, Keys.FEW, Shop::order);
        }
    }

    public static class BeanNear extends WarmShop {
        public BeanNear() {
            super(Contender.LEASE, Keys.FEW, Shop::order);
        }
    }

    public static class BeanCaffeine extends WarmShop {
        public BeanCaffeine() {
            super(Contender.CAFFEINE_SYNC, Keys.FEW, Shop::order);
        }
    }

    public static class BeanRedis extends WarmShop {
        public BeanRedis() {
            super(Contender.REDIS, Keys.FEW, Shop::order);
        }
    }

    public static class ListLocal extends WarmShop {
        public ListLocal() {
            super(Contender.LOCAL, LISTS, Shop::orders);
        }
    }

    public static class ListNear extends WarmShop {
        public ListNear() {
            super(Contender.LEASE, LISTS, Shop::orders);
        }
    }

    public static class ListCaffeine extends WarmShop {
        public ListCaffeine() {
            super(Contender.CAFFEINE_SYNC, LISTS, Shop::orders);
        }
    }

    public static class ListRedis extends WarmShop {
        public ListRedis() {
            super(Contender.REDIS, LISTS, Shop::orders);
        }
    }

    /** The same lists, in no cache. */
    @State(Scope.Benchmark)
    public static class ListByHand {

        private final Keys keys = new Keys(LISTS);
        private final List<List<Order>> lists = new ArrayList<>();

        public ListByHand() {
            keys.forEach(id -> lists.add(Order.fifty(id)));
        }
    }

    @Benchmark
    public Order beanLocal(BeanLocal state) {
        return state.shop.order(state.nextId());
    }

    @Benchmark
    public Order beanNear(BeanNear state) {
        return state.shop.order(state.nextId());
    }

    @Benchmark
    public Order beanCaffeine(BeanCaffeine state) {
        return state.shop.order(state.nextId());
    }

    @Benchmark
    @Warmup(iterations = 8, time = 1)
    @Measurement(iterations = 5, time = 1)
    public Order beanRedis(BeanRedis state) {
        return state.shop.order(state.nextId());
    }

    @Benchmark
    public List<Order> listLocal(ListLocal state) {
        return state.shop.orders(state.nextId());
    }

    @Benchmark
    public List<Order> listNear(ListNear state) {
        return state.shop.orders(state.nextId());
    }

    @Benchmark
    public List<Order> listCaffeine(ListCaffeine state) {
        return state.shop.orders(state.nextId());
    }

    @Benchmark
    @Warmup(iterations = 8, time = 1)
    @Measurement(iterations = 5, time = 1)
    public List<Order> listRedis(ListRedis state) {
        return state.shop.orders(state.nextId());
    }

    @Benchmark
    public List<Order> listByHand(ListByHand state) {
        List<Order> orders = state.lists.get((int) (state.keys.next() - Keys.FIRST));
        List<Order> copy = new ArrayList<>(orders.size());
        for (Order order : orders) {
            copy.add(order.copy());
        }
        return copy;
    }
}

package io.stampede.benchmarks.hits;

import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Product;
import io.stampede.benchmarks.app.Shop;
import java.util.UUID;
import org.openjdk.jmh.annotations.Benchmark;

/** A hit on an immutable value by other keys than a number. Each call makes its key anew, as a request would. */
public class KeyHit extends Defaults {

    private static final String REGION = "eu-west";

    public static class TwoLocal extends WarmShop {
        public TwoLocal() {
            super(Contender.LOCAL, Keys.FEW, (shop, id) -> shop.byTwo(REGION, id));
        }
    }

    public static class TwoCaffeine extends WarmShop {
        public TwoCaffeine() {
            super(Contender.CAFFEINE_SYNC, Keys.FEW, (shop, id) -> shop.byTwo(REGION, id));
        }
    }

    public static class RecordLocal extends WarmShop {
        public RecordLocal() {
            super(Contender.LOCAL, Keys.FEW, (shop, id) -> shop.byRecord(new Shop.Query(REGION, id)));
        }
    }

    public static class RecordCaffeine extends WarmShop {
        public RecordCaffeine() {
            super(Contender.CAFFEINE_SYNC, Keys.FEW, (shop, id) -> shop.byRecord(new Shop.Query(REGION, id)));
        }
    }

    public static class UuidLocal extends WarmShop {
        public UuidLocal() {
            super(Contender.LOCAL, Keys.FEW, (shop, id) -> shop.byUuid(uuid(id)));
        }
    }

    public static class UuidCaffeine extends WarmShop {
        public UuidCaffeine() {
            super(Contender.CAFFEINE_SYNC, Keys.FEW, (shop, id) -> shop.byUuid(uuid(id)));
        }
    }

    @Benchmark
    public Product twoLocal(TwoLocal state) {
        return state.shop.byTwo(REGION, state.nextId());
    }

    @Benchmark
    public Product twoCaffeine(TwoCaffeine state) {
        return state.shop.byTwo(REGION, state.nextId());
    }

    @Benchmark
    public Product recordLocal(RecordLocal state) {
        return state.shop.byRecord(new Shop.Query(REGION, state.nextId()));
    }

    @Benchmark
    public Product recordCaffeine(RecordCaffeine state) {
        return state.shop.byRecord(new Shop.Query(REGION, state.nextId()));
    }

    @Benchmark
    public Product uuidLocal(UuidLocal state) {
        return state.shop.byUuid(uuid(state.nextId()));
    }

    @Benchmark
    public Product uuidCaffeine(UuidCaffeine state) {
        return state.shop.byUuid(uuid(state.nextId()));
    }

    private static UUID uuid(long id) {
        return new UUID(id * 0x9E3779B97F4A7C15L, id);
    }
}

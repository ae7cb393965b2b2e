package io.stampede.bootstrap.selfcall;

import io.stampede.StampedeBatch;
import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import io.stampede.fixture.Database;
import jakarta.annotation.PostConstruct;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Lazy;

/** Beans that call their own methods. Each method whose name begins with {@code bad} bypasses the proxy at a loss. */
final class Callers {

    private Callers() {}

    interface Finder<K> {
        String find(K id);

        default String badDefault(K id) {
            return find(id);
        }
    }

    abstract static class Base<K> implements Finder<K> {
        public String badInherited(K id) {
            return find(id);
        }

        public String overridden(K id) {
            return find(id);
        }

        public String badThroughSuper(K id) {
            return find(id);
        }
    }

    /** Each method reads the key that it is given, so a test can see whether that was a hit. */
    public static class Reads extends Base<Long> {

        @Autowired
        Database database;

        private Reads self = this;

        @Autowired
        void setSelf(@Lazy Reads self) {
            this.self = self;
        }

        @Override
        @StampedeSafe(name = "reads")
        public String find(Long id) {
            return database.read(id);
        }

        @StampedeSafe(name = "wide")
        public String wide(long id, double number, Object other) {
            return database.read(id);
        }

        public String badDirect(Long id) {
            return find(id);
        }

        public String badLambda(Long id) {
            Supplier<Supplier<String>> twice = () -> () -> find(id);
            return twice.get().get();
        }

        public String badReference(Long id) {
            return List.of(id).stream().map(this::find).toList().get(0);
        }

        public String badAnonymous(Long id) {
            return new Supplier<String>() {
                @Override
                public String get() {
                    return find(id);
                }
            }.get();
        }

        private class Inner {
            class Innermost {
                String read(Long id) {
                    Supplier<String> later = () -> find(id);
                    return later.get();
                }
            }

            String read(Long id) {
                return new Innermost().read(id);
            }
        }

        public String badInner(Long id) {
            return new Inner().read(id);
        }

        public String badAlias(Long id) {
            Finder<Long> me = this;
            try {
                return String.valueOf(Math.addExact(id, Long.MAX_VALUE));
            } catch (ArithmeticException e) {
                return me.find(id);
            }
        }

        public String badHelper(Long id) {
            return helper(id);
        }

        private String helper(Long id) {
            return readFrom(this, id);
        }

        private static String readFrom(Reads reads, Long id) {
            return reads.find(id);
        }

        public String badAmongOperands(Long id) {
            long[] longs = {1, 2};
            int[][] ints = new int[2][2];
            int i = 1;
            float f = 2f;
            return wide(
                    id > 0 ? id : -(longs[0]++ << i) ^ (long) f,
                    (longs[1] += 3) * 1.5 / (ints[0][i++] = (byte) longs.length) + (f < i ? 1 : -f % 2),
                    switch (i) {
                        case 1 -> self;
                        default -> "a" + (self instanceof Runnable) + new int[i].length;
                    });
        }

        @Override
        public String badThroughSuper(Long id) {
            return super.badThroughSuper(id);
        }

        @Override
        public String overridden(Long id) {
            return self.find(id);
        }

        public String throughProxy(Long id) {
            return self.wide(id, 1, getClass().getName());
        }

        public String proxyReference(Long id) {
            Function<Long, String> find = self::find;
            return find.apply(id);
        }

        public String proxyInHelper(Long id) {
            return readFrom(self, id);
        }

        public String proxyIfThereIsOne(Long id) {
            return (self == null ? this : self).find(id);
        }

        public String reassigned(Long id) {
            Reads target = this;
            if (self != null) {
                target = self;
            }
            return target.find(id);
        }

        public String proxyInAnonymous(Long id) {
            Reads other = self;
            return new LongFunction<String>() {
                @Override
                public String apply(long key) {
                    return key > 0 ? other.find(key) : self.find(key);
                }
            }.apply(id);
        }

        public final String finalRunsOnTheProxy(Long id) {
            return find(id);
        }
    }

    static class Parent {
        @StampedeSafe(name = "items")
        public String item(long id) {
            return "";
        }
    }

    static class Delegating extends Parent {

        @Override
        public String item(long id) {
            return super.item(id).strip();
        }

        @StampedeSafe(name = "items", key = "#number")
        public String sameEntry(String ignored, long number) {
            return item(number);
        }

        @StampedeSafe(name = "items")
        public String badOtherEntry(long id) {
            return item(id + 1);
        }

        @StampedeSafe(name = "items")
        @StampedeBatch
        public Map<Long, String> batch(List<Long> ids) {
            return ids.stream().collect(Collectors.toMap(id -> id, this::item));
        }

        @StampedeSafe(name = "sums")
        public long badRecursion(long n) {
            return n == 0 ? 0 : n + badRecursion(n - 1);
        }

        @StampedeEvict(name = "${cache:items}")
        public void remove(long id) {}

        @StampedeEvict(name = "${cache:items}", key = "#number")
        public void sameKey(String reason, long number) {
            remove(number);
        }

        @StampedeEvict(name = "${cache:items}", key = "#from")
        public void badOtherKey(long from, long to) {
            remove(to);
        }

        @StampedeEvict(name = "${cache:items}", allEntries = true)
        public void everything(List<Long> ids) {
            ids.forEach(this::removeQuietly);
        }

        private void removeQuietly(long id) {
            remove(id);
        }

        @StampedeEvict(name = "${cache:items}", allEntries = true, condition = "#id > 1")
        public void badSometimes(long id) {
            remove(id);
        }

        @StampedeEvict(name = "sums", allEntries = true)
        public void badOtherCache(long id) {
            remove(id);
        }

        @PostConstruct
        private void badWarmUp() {
            item(1);
        }
    }
}

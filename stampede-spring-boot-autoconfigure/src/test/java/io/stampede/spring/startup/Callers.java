package io.stampede.spring.startup;

import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import io.stampede.fixture.Database;
import jakarta.annotation.PostConstruct;
import java.util.List;
import java.util.function.Supplier;
import org.springframework.beans.factory.ObjectProvider;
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
    }

    /** Each method reads the key that it is given, so a test can see whether that was a hit. */
    public static class Reads extends Base<Long> {

        @Autowired
        Database database;

        @Override
        @StampedeSafe(name = "reads")
        public String find(Long id) {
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
                String badInner(Long id) {
                    return find(id);
                }
            }
        }

        public String badInner(Long id) {
            return new Inner().new Innermost().badInner(id);
        }

        public String find(String overload) {
            return overload;
        }

        public String overload(Long id) {
            return find("number " + id);
        }
    }

    static class Parent {
        @StampedeSafe(name = "items")
        public String item(long id) {
            return "";
        }
    }

    static class Writes extends Parent {

        @Override
        public String item(long id) {
            return super.item(id).strip();
        }

        @StampedeSafe(name = "sums")
        public long badRecursion(long n) {
            return n == 0 ? 0 : n + badRecursion(n - 1);
        }

        @StampedeEvict(name = "${cache:items}")
        public void remove(long id) {}

        public void badRemoval(long id) {
            remove(id);
        }

        @PostConstruct
        private void badWarmUp() {
            item(1);
        }
    }

    static class InjectsItself extends Parent {
        @Lazy
        @Autowired
        InjectsItself self;

        public String throughProxy(long id) {
            return self.item(id);
        }
    }

    static class LooksItselfUp extends Parent {
        @Autowired
        ObjectProvider<LooksItselfUp> self;

        public String throughProxy(long id) {
            return self.getObject().item(id);
        }
    }
}

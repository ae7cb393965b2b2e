package io.stampede.differential;

import java.io.IOException;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;

/** Methods that get their annotations, or some attributes, from a class or an interface. */
final class InheritingBeans {

    private InheritingBeans() {}

    @CacheConfig(cacheNames = "a", keyGenerator = "lastArgument", cacheManager = "cacheManager")
    static class Configured extends Bean {

        @Cacheable
        public String configured(String id, String other) throws IOException {
            return source.read();
        }

        @Cacheable(cacheNames = "b", key = "#id")
        public String overriding(String id, String other) throws IOException {
            return source.read();
        }

        @CachePut
        public String putConfigured(String id, String other) throws IOException {
            return source.read();
        }

        @CacheEvict
        public void evictConfigured(String id, String other) throws IOException {
            source.read();
        }
    }

    @Cacheable("a")
    static class WholeClass extends Bean {

        public String ofClass(String id) throws IOException {
            return source.read();
        }

        @CacheEvict("a")
        public String insteadOfClass(String id) throws IOException {
            return source.read();
        }
    }

    interface Finder<K> {

        @Cacheable("a")
        String ofInterface(K id) throws IOException;
    }

    abstract static class Parent extends Bean {

        @Cacheable("a")
        public String inherited(String id) throws IOException {
            return source.read();
        }

        @Cacheable("a")
        public String overridden(String id) throws IOException {
            return source.read();
        }
    }

    static class Child extends Parent implements Finder<String> {

        @Override
        public String ofInterface(String id) throws IOException {
            return source.read();
        }

        @Override
        @Cacheable("b")
        public String overridden(String id) throws IOException {
            return source.read();
        }
    }
}

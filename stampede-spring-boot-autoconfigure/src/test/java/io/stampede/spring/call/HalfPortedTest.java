package io.stampede.spring.call;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.stampede.Mode;
import io.stampede.StampedeSafe;
import io.stampede.core.policy.SetupException;
import io.stampede.fixture.Database;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cache.interceptor.KeyGenerator;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.context.annotation.Bean;

/** Code that still uses Spring's cache abstraction on a cache that has become ours. */
class HalfPortedTest extends FleetTest {

    @EveryMode
    void springsAnnotationsEvictAndPut(Mode mode) {
        List<Node> nodes = pair(app(mode, Caching.class, Users.class));
        Users reader = nodes.get(0).bean(Users.class);
        Users writer = nodes.get(1).bean(Users.class);
        reader.password("eu", 1);

        writer.change("eu", 1);
        assertThat(reader.password("eu", 1)).isEqualTo("1:v2");
        writer.set("eu", 1, "put");
        assertThat(reader.password("eu", 1)).isEqualTo("put");
        writer.setAsNumber("eu", 1);
        assertThat(reader.password("eu", 1)).isEqualTo("1:v2");
        writer.reset();
        reader.password("eu", 1);

        assertThat(database.loads()).isEqualTo(4);
    }

    @EveryMode
    void theCacheManagerLeadsToOurCacheAndKeepsItsOwn(Mode mode) {
        Node node = app(mode, Caching.class, Users.class).start();
        Users users = node.bean(Users.class);
        ConcurrentMapCacheManager manager = node.bean(ConcurrentMapCacheManager.class);
        Cache cache = manager.getCache("passwords");
        SimpleKey key = new SimpleKey("eu", 1);

        cache.put(key, null);
        assertThat(cache.get(key).get()).isNull();
        assertThat(users.password("eu", 1)).isNull();
        cache.evict(key);
        assertThat(users.password("eu", 1)).isEqualTo(cache.get(key, String.class));
        assertThat(List.of(cache.evictIfPresent(key), cache.evictIfPresent(key)))
                .containsExactly(true, false);
        cache.put(key, "put");
        cache.clear();
        assertThat(cache.get(key)).isNull();

        assertThat(List.of(users.name(1), users.name(1))).containsOnly("name:v1");
        assertThat(manager.getCacheNames()).containsExactly("names", "passwords");
        assertThat(database.loads()).isEqualTo(2);
    }

    @Test
    void theApplicationsDefaultKeyGeneratorIsOursToo() {
        Node node = app(Caching.class, ByFirstArgument.class, Users.class).start();
        Users users = node.bean(Users.class);

        users.password("eu", 1);
        assertThat(node.cache("passwords").contains("generated eu")).isTrue();
        users.change("eu", 1);

        assertThat(users.password("eu", 1)).isEqualTo("1:v2");
    }

    @Test
    void theGeneratorOfCacheConfigGetsTheArgumentsThatSpringWouldGiveIt() {
        Node node = app(Caching.class, Configured.class).start();

        node.bean(Configured.class).find("eu", "a", "b");

        assertThat(node.cache("configured.find").contains("eu+a+b")).isTrue();
    }

    @Test
    void cacheableOnOneOfOurNamesStopsStartUp() {
        assertThatExceptionOfType(SetupException.class)
                .isThrownBy(app(Caching.class, Users.class, Leftover.class)::start)
                .withMessageContainingAll("@Cacheable", "Leftover.read", "'passwords'");
    }

    @Test
    void anEvictorThatWouldDoNothingStopsStartUp() {
        assertThatExceptionOfType(SetupException.class)
                .isThrownBy(app(Users.class)::start)
                .withMessageContaining("@EnableCaching");
        assertThatExceptionOfType(SetupException.class)
                .isThrownBy(app(OwnManager.class, Users.class)::start)
                .withMessageContaining("CacheManager that is a bean");
        assertThatExceptionOfType(SetupException.class)
                .isThrownBy(app(Caching.class, Users.class, Spreading.class)::start)
                .withMessageContaining("varargs");
    }

    @Test
    void aMethodThatHasLostTheNameOfItsCacheConfigStopsStartUpIfThatCacheIsEvicted() {
        assertThat(app(Caching.class, Unnamed.class).start().bean(Unnamed.class).find(1))
                .isEqualTo("book");

        assertThatExceptionOfType(SetupException.class)
                .isThrownBy(app(Caching.class, Unnamed.class, BookWriter.class)::start)
                .withMessageContainingAll("Unnamed.find", "'books'", "BookWriter.save");
    }

    @Test
    void springsEvictionBeforeTheInvocationComesBeforeTheCacheIsRead() {
        Profiles users = app(Caching.class, Profiles.class).start().bean(Profiles.class);
        users.profile(1, /* fresh= */ false);
        database.write(1L);

        assertThat(List.of(users.profile(1, /* fresh= */ true), users.profile(1, /* fresh= */ false)))
                .containsOnly("1:v2");
        assertThat(database.loads()).isEqualTo(2);
    }

    @CacheConfig(cacheNames = "books")
    static class Unnamed {
        @StampedeSafe(ttl = "1m")
        public String find(long id) {
            return "book";
        }
    }

    static class Profiles {
        @Autowired
        Database database;

        @CacheEvict(cacheNames = "profiles", key = "#id", condition = "#fresh", beforeInvocation = true)
        @StampedeSafe(name = "profiles", key = "#id", ttl = "1m")
        public String profile(long id, boolean fresh) {
            return database.read(id);
        }
    }

    static class BookWriter {
        @CacheEvict("books")
        public void save(long id) {}
    }

    @EnableCaching
    static class Caching {
        @Bean
        ConcurrentMapCacheManager cacheManager() {
            return new ConcurrentMapCacheManager();
        }
    }

    @EnableCaching
    static class OwnManager implements CachingConfigurer {
        @Override
        public CacheManager cacheManager() {
            return new ConcurrentMapCacheManager();
        }
    }

    static class ByFirstArgument implements CachingConfigurer {
        @Override
        public KeyGenerator keyGenerator() {
            return (target, method, arguments) -> "generated " + arguments[0];
        }
    }

    @CacheConfig(keyGenerator = "joining")
    static class Configured {
        @Bean
        static KeyGenerator joining() {
            return (target, method, arguments) ->
                    Stream.of(arguments).map(String::valueOf).collect(Collectors.joining("+"));
        }

        @StampedeSafe(ttl = "1m")
        public String find(String realm, String... parts) {
            return realm;
        }
    }

    static class Spreading {
        @CacheEvict("passwords")
        public void change(String realm, long... ids) {}
    }

    static class Leftover {
        @Cacheable("passwords")
        public String read() {
            return "";
        }
    }

    static class Users {
        @Autowired
        Database database;

        @StampedeSafe(name = "passwords", ttl = "1m")
        public String password(String realm, long id) {
            return database.read(id);
        }

        @CacheEvict("passwords")
        public void change(String realm, long id) {
            database.write(id);
        }

        @CachePut(cacheNames = "passwords", key = "{#realm, #id}")
        public String set(String realm, long id, String password) {
            return password;
        }

        @CachePut("passwords")
        public int setAsNumber(String realm, long id) {
            return 1234;
        }

        @CacheEvict(cacheNames = "passwords", allEntries = true)
        public void reset() {}

        @Cacheable("names")
        public String name(long id) {
            return database.read("name");
        }
    }
}

package io.stampede.spring.call.shop;

import static io.stampede.Refresh.CALLER;

import io.stampede.StampedeBatch;
import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.hibernate.autoconfigure.HibernateJpaAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.persistence.autoconfigure.EntityScan;
import org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** An application on H2 and a JPA repository. Tests pass in the bodies of its evicting methods. */
@EntityScan(basePackageClasses = Shop.class)
@EnableJpaRepositories(basePackageClasses = Shop.class, considerNestedRepositories = true)
class Shop {

    static App on(App app, String database) {
        return app.with(Shop.class, Reader.class, Writer.class)
                .autoConfigured(
                        DataSourceAutoConfiguration.class,
                        HibernateJpaAutoConfiguration.class,
                        TransactionAutoConfiguration.class)
                .properties("spring.datasource.url=jdbc:h2:mem:" + database, "spring.jpa.hibernate.ddl-auto=update");
    }

    @Entity(name = "Item")
    public static class Item {
        @Id
        public Long id;

        public String name;

        public Item() {}

        Item(long id, String name) {
            this.id = id;
            this.name = name;
        }
    }

    interface Items extends JpaRepository<Item, Long> {}

    static class Reader {
        @Autowired
        Items items;

        @Autowired
        Database database;

        @StampedeSafe(name = "names", ttl = "1m", staleIfError = "1h")
        String name(long id) {
            database.read(id);
            return items.findById(id).orElseThrow().name;
        }

        @StampedeSafe(name = "names", ttl = "1m", staleIfError = "1h")
        CompletableFuture<String> future(long id) {
            return CompletableFuture.supplyAsync(() -> name(id));
        }

        @StampedeSafe(name = "names", ttl = "1m", staleIfError = "1h")
        Mono<String> mono(long id) {
            return Mono.fromCallable(() -> name(id));
        }

        @StampedeBatch
        @StampedeSafe(name = "names", ttl = "1m", staleIfError = "1h")
        Map<Long, String> batch(Collection<Long> ids) {
            Map<Long, String> names = new HashMap<>();
            ids.forEach(id -> names.put(id, name(id)));
            return names;
        }

        @Transactional(readOnly = true)
        @StampedeSafe(name = "names", ttl = "1m", staleIfError = "1h")
        String transactional(long id) {
            return name(id);
        }

        @Transactional(readOnly = true)
        @StampedeSafe(name = "transactionalFuture", ttl = "1m", staleWhileRevalidate = "1h", refresh = CALLER)
        CompletableFuture<String> transactionalFuture(long id) {
            return CompletableFuture.completedFuture(name(id));
        }

        @StampedeSafe(name = "inCaller", ttl = "1m", staleWhileRevalidate = "1h", refresh = CALLER)
        String refreshedByCaller(long id) {
            return name(id);
        }

        @StampedeSafe(name = "inBackground", ttl = "1m", staleWhileRevalidate = "1h")
        String refreshedInBackground(long id) {
            return name(id);
        }

        @StampedeSafe(name = "tagged", ttl = "1m", tags = "'item:' + #id")
        String tagged(long id) {
            return name(id);
        }
    }

    static class Writer {

        /** It has the name of the repository's method, and so of the repository's transactions. */
        @StampedeEvict(name = "names", key = "#id")
        void save(long id, Runnable body) {
            body.run();
        }

        @StampedeEvict(name = "names", key = "#item.id.longValue()")
        void create(Item item, Runnable body) {
            body.run();
        }

        @Transactional
        @StampedeEvict(name = "names", key = "#id")
        void inTransaction(long id, Runnable body) {
            body.run();
        }

        @Transactional(propagation = Propagation.REQUIRES_NEW)
        @StampedeEvict(name = "names", key = "#id")
        void inNewTransaction(long id, Runnable body) {
            body.run();
        }

        @Transactional
        @StampedeEvict(name = "names", key = "#result.id")
        @StampedeEvict(tags = "'item:' + #result.id")
        Item byResult(Callable<Item> body) throws Exception {
            return body.call();
        }

        @StampedeEvict(name = "names", key = "#id")
        CompletableFuture<?> future(long id, CompletableFuture<?> result) {
            return result;
        }

        @StampedeEvict(name = "names", key = "#id")
        Flux<Object> flux(long id, Flux<Object> result) {
            return result;
        }

        @StampedeEvict(name = "names", key = "#id")
        Mono<Object> mono(long id, Mono<Object> result) {
            return result;
        }

        @StampedeEvict(name = "names", key = "#result.id")
        Mono<Item> monoByResult(Mono<Item> result) {
            return result;
        }
    }
}

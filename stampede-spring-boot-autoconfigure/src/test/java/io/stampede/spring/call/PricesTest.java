package io.stampede.spring.call;

import io.stampede.Mode;
import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.JdbcTemplateAutoConfiguration;
import org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;
import reactor.core.publisher.Mono;

/** A test of cached prices in transactions, with a real pool of five connections to H2. */
abstract class PricesTest extends FleetTest {

    Node node;
    Prices here;
    Prices there;
    TransactionTemplate transaction;

    void start(Mode mode) {
        start(mode, UnaryOperator.identity());
    }

    void start(Mode mode, UnaryOperator<App> more) {
        List<Node> nodes = pair(more.apply(app(mode, Prices.class))
                .autoConfigured(
                        DataSourceAutoConfiguration.class,
                        DataSourceTransactionManagerAutoConfiguration.class,
                        JdbcTemplateAutoConfiguration.class,
                        TransactionAutoConfiguration.class)
                .properties(
                        "spring.datasource.url=jdbc:h2:mem:" + prefix, "spring.datasource.hikari.maximum-pool-size=5"));
        node = nodes.get(0);
        node.bean(JdbcTemplate.class)
                .execute(
                        "create table price (id int primary key, amount int); insert into price values (1, 10), (2, 20)");
        here = node.bean(Prices.class);
        there = nodes.get(1).bean(Prices.class);
        transaction = new TransactionTemplate(node.bean(PlatformTransactionManager.class));
    }

    static class Prices {
        @Autowired
        Database database;

        @Autowired
        JdbcTemplate jdbc;

        @StampedeSafe(name = "prices", ttl = "10m")
        Integer of(int id) {
            database.read(id);
            return jdbc.queryForList("select amount from price where id = ?", Integer.class, id).stream()
                    .findFirst()
                    .orElse(null);
        }

        @StampedeSafe(ttl = "10m", key = "#id")
        CompletableFuture<Integer> after(int id, CompletableFuture<Void> reply) {
            Integer amount = of(id);
            return reply.thenApply(ignored -> amount);
        }

        @StampedeSafe(ttl = "10m", key = "#id", unless = "#check.run() != null")
        CompletableFuture<Integer> checked(int id, CompletableFuture<Void> reply, Runnable check) {
            return after(id, reply);
        }

        @StampedeSafe(name = "eager", ttl = "10m")
        Mono<Integer> eager(int id) {
            return Mono.justOrEmpty(of(id));
        }

        @StampedeSafe(ttl = "10m", key = "#id")
        Mono<Integer> eagerThen(int id, Runnable step) {
            return eager(id).doOnNext(amount -> step.run());
        }

        @Transactional
        @StampedeSafe(ttl = "10m")
        Integer transactional(int id) {
            return of(id);
        }

        @Transactional(propagation = Propagation.REQUIRES_NEW)
        @StampedeEvict(name = "prices", key = "#id")
        void setAndTell(int id, int amount, Runnable afterCommit) {
            set(id, amount);
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void afterCommit() {
                    afterCommit.run();
                }
            });
        }

        @Transactional
        @StampedeEvict(name = "prices", key = "#id")
        int set(int id, int amount) {
            return jdbc.update("update price set amount = ? where id = ?", amount, id);
        }
    }
}

package io.stampede.aspects;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.stampede.KeyScope;
import io.stampede.Mode;
import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import io.stampede.core.store.Count;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.fixture.Tenant;
import io.stampede.testing.Slow;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.aop.Advisor;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.TransactionTemplate;
import reactor.core.publisher.Mono;

/** Aspects that commit by themselves, as {@code @DSTransactional} does, so that Spring knows of no transaction. */
@Slow
class CommittingAspectTest extends FleetTest {

    private Node node;
    private Roles roles;

    private void start(App app) {
        node = app.with(Roles.class)
                .prepared(context -> context.registerBean(
                        PlatformTransactionManager.class,
                        () -> new DataSourceTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:"))))
                .autoConfigured(TransactionAutoConfiguration.class)
                .start();
        roles = node.bean(Roles.class);
    }

    /** It sets the tenant for the method. Just before its commit, another caller reads the old row. */
    private Advisor committing(int order) {
        NameMatchMethodPointcutAdvisor advisor = new NameMatchMethodPointcutAdvisor((MethodInterceptor) call -> {
            Object result;
            try {
                result = Tenant.as("acme", () -> {
                    try {
                        return call.proceed();
                    } catch (Throwable e) {
                        throw new IllegalStateException(e);
                    }
                });
            } catch (IllegalStateException e) {
                commit();
                throw e;
            }
            if (result instanceof Mono<?> mono) {
                return mono.doOnSuccess(value -> commit());
            }
            commit();
            return result;
        });
        advisor.setMappedName("revoke*");
        advisor.setOrder(order);
        return advisor;
    }

    private void commit() {
        read();
        database.write(1);
    }

    private String read() {
        return call(() -> Tenant.as("acme", () -> roles.of(1))).get();
    }

    @ParameterizedTest
    @CsvSource({"LOCAL, 2147483647, ''", "LEASE, 2147483647, ''", "LOCAL, -2147483648, ''", "LOCAL, 0, 1000"})
    void anEvictionFollowsTheAspectsCommitWithTheTenantThatItSet(Mode mode, int order, String ours) {
        start(app(mode)
                .bean(Advisor.class, committing(order))
                .bean(KeyScope.class, Tenant::name)
                .properties("stampede.order=" + ours));
        TransactionTemplate caller = new TransactionTemplate(node.bean(PlatformTransactionManager.class));
        List<Runnable> changes = List.of(
                () -> roles.revoke(1),
                () -> roles.revokeByResult(),
                () -> roles.revokeLater(1).join(),
                () -> roles.revokeOnSubscription(1).block(),
                () -> roles.revokeInTransaction(1, () -> 1),
                () -> assertThatIllegalStateException()
                        .isThrownBy(() -> roles.revokeInTransaction(1, () -> {
                            throw new IllegalStateException("The broker is down");
                        })),
                () -> caller.executeWithoutResult(status -> {
                    roles.revoke(1);
                    status.setRollbackOnly();
                }));

        for (int i = 0; i < changes.size(); i++) {
            changes.get(i).run();
            assertThat(read()).as("change %d", i).isEqualTo("1:v" + (i + 2));
        }
    }

    @Test
    void aMethodWithoutSuchAnAspectEvictsOnce() {
        start(app(Mode.LOCAL));

        roles.revoke(1);
        roles.revokeInTransaction(1, () -> 1);

        assertThat(node.count("roles", Count.EVICTED_KEY)).isEqualTo(2);
    }

    @Test
    void aMethodThatReturnsANullFutureOrWhoseOtherKeyFailsStillEvicts() {
        start(app(Mode.LOCAL));

        roles.of(1);
        assertThat(roles.noFuture(1)).isNull();
        assertThat(node.cache("roles").contains(1)).isFalse();

        roles.of(1);
        assertThat(roles.noPublisher(1)).isNull();
        assertThat(node.cache("roles").contains(1)).isFalse();

        roles.of(1);
        assertThatThrownBy(() -> roles.noResult(1)).hasMessageContaining("length");
        assertThat(node.cache("roles").contains(1)).isFalse();
    }

    @Test
    void aRollbackToASavepointDoesNotFailALoadThatGoesThroughTheAspectsAgain() {
        start(app(Mode.LOCAL, TransactionsFirst.class).properties("stampede.order=1"));
        roles.despiteAFailure(1);
        database.write(1);
        node.cache("audited").expire(1);

        assertThat(roles.despiteAFailure(1)).isEqualTo("1:v1");
        await().until(() -> node.engine("audited").flights() == 0);

        assertThat(roles.despiteAFailure(1)).isEqualTo("1:v2");
    }

    @EnableTransactionManagement(order = 0, proxyTargetClass = true)
    static class TransactionsFirst {}

    static class Roles {
        @Autowired
        Database database;

        @StampedeSafe(name = "roles", ttl = "10m")
        public String of(int id) {
            return database.read(id);
        }

        @Transactional
        @StampedeSafe(name = "audited", ttl = "10m", staleWhileRevalidate = "1h")
        public String despiteAFailure(int id) {
            TransactionStatus status = TransactionAspectSupport.currentTransactionStatus();
            status.rollbackToSavepoint(status.createSavepoint());
            return database.read(id);
        }

        @StampedeEvict(name = "roles")
        public void revoke(int id) {}

        @StampedeEvict(name = "roles", key = "#result")
        public int revokeByResult() {
            return 1;
        }

        @StampedeEvict(name = "roles")
        public CompletableFuture<Integer> revokeLater(int id) {
            return CompletableFuture.completedFuture(id);
        }

        @StampedeEvict(name = "roles")
        public Mono<Integer> revokeOnSubscription(int id) {
            return Mono.just(id);
        }

        @Transactional
        @StampedeEvict(name = "roles", key = "#id")
        public int revokeInTransaction(int id, Supplier<Integer> body) {
            return body.get();
        }

        @StampedeEvict(name = "roles")
        public CompletableFuture<Integer> noFuture(int id) {
            return null;
        }

        @StampedeEvict(name = "roles")
        public Mono<Integer> noPublisher(int id) {
            return null;
        }

        @StampedeEvict(name = "roles", key = "#id")
        @StampedeEvict(name = "roles", key = "#result.length()")
        public String noResult(int id) {
            return null;
        }
    }
}

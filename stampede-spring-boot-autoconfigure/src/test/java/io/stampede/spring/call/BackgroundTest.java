package io.stampede.spring.call;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.StampedeSafe;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.fixture.Tenant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.slf4j.MDC;
import org.springframework.aop.Advisor;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Role;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.core.task.TaskDecorator;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronizationManager;

@ExtendWith(OutputCaptureExtension.class)
class BackgroundTest extends FleetTest {

    private App revalidating(Mode mode, Class<?>... beans) {
        return app(mode, beans).properties("stampede.defaults.ttl=1m", "stampede.defaults.stale-while-revalidate=1m");
    }

    @EveryMode
    void aRefreshCarriesTheCallersContextThroughInnerAdviceAndItsOwnTransaction(Mode mode) {
        Node node = revalidating(mode, Reports.class, Tenant.class, Tenant.Decorator.class, InnerAspect.class)
                .properties("stampede.order=1000")
                .autoConfigured(
                        DataSourceAutoConfiguration.class,
                        DataSourceTransactionManagerAutoConfiguration.class,
                        TransactionAutoConfiguration.class)
                .start();
        Reports reports = node.bean(Reports.class);

        String refreshed = call(() -> Tenant.as("acme", () -> {
                    SecurityContextHolder.getContext().setAuthentication(new TestingAuthenticationToken("ann", ""));
                    LocaleContextHolder.setLocale(Locale.ITALY);
                    MDC.put("trace", "t1");
                    node.cache("reports.context").put(List.of(), "stale");
                    node.cache("reports.context").expire(List.of());
                    assertThat(reports.context()).isEqualTo("stale");
                    return await().pollInSameThread().until(reports::context, value -> !value.equals("stale"));
                }))
                .get();

        assertThat(refreshed).matches("context advised: stampede-refresh-\\d+ acme ann it_IT t1 true");
    }

    @EveryMode
    void aRefreshThatLosesItsTenantStoresNothingAndTheCacheGoesBackToCallers(Mode mode, CapturedOutput log) {
        Node node = revalidating(mode, Reports.class, Tenant.class).start();
        Supplier<String> read = () -> Tenant.as("acme", node.bean(Reports.class)::tenant);
        assertThat(read.get()).isEqualTo("acme:v1");
        database.write("acme");
        Tenant.run("acme", () -> node.cache("reports.tenant").expire(List.of()));

        assertThat(read.get()).isEqualTo("acme:v1");
        await().until(() -> node.engine("reports.tenant").backgroundDisabledReason() != null
                && node.engine("reports.tenant").flights() == 0);

        assertThat(read.get()).isEqualTo("acme:v2");
        assertThat(database.calls()).extracting(Database.Call::key).containsExactly("acme", "acme");
        assertThat(log.getOut()).containsOnlyOnce("declare a TaskDecorator");
    }

    @EveryMode
    void anArgumentThatChangesDuringARefreshGivesNoEntryAnotherKeysAnswer(Mode mode) {
        Node node = revalidating(mode, Reports.class).start();
        Reports reports = node.bean(Reports.class);
        Map<String, Integer> filter = new ConcurrentHashMap<>(Map.of("a", 1));
        reports.matching(filter);
        node.cache("reports.matching").expire(filter);
        Gate gate = database.holdNext();
        reports.matching(filter);
        gate.awaitArrival();

        filter.put("b", 2);
        gate.open();
        await().until(() -> node.engine("reports.matching").flights() == 0);

        assertThat(List.of(reports.matching(Map.of("a", 1)), reports.matching(filter)))
                .containsExactly(1, 2);
    }

    @Test
    void aDecoratorThatCannotWorkOnThisThreadFailsNoCaller() {
        TaskDecorator needsARequest = task -> {
            throw new IllegalStateException("No request");
        };
        Node node = revalidating(Mode.LOCAL, Products.class)
                .bean(TaskDecorator.class, needsARequest)
                .start();
        node.bean(Products.class).find(1);
        node.cache("products").expire(1);

        assertThat(node.bean(Products.class).find(1)).isEqualTo("1:v1");
    }

    @EveryMode
    void closingDuringARefreshIsQuiet(Mode mode, CapturedOutput log) {
        Node node = revalidating(mode, Products.class).start();
        node.bean(Products.class).find(1);
        node.cache("products").expire(1);
        Gate never = database.holdNext();
        node.bean(Products.class).find(1);
        never.awaitArrival();
        var cache = node.engine("products");

        node.context().close();

        await().until(() -> cache.flights() == 0);
        assertThat(log.getOut()).doesNotContain("WARN", "ERROR");
    }

    static class InnerAspect {
        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static Advisor inner() {
            NameMatchMethodPointcutAdvisor advisor = new NameMatchMethodPointcutAdvisor((MethodInterceptor) call ->
                    ExposeInvocationInterceptor.currentInvocation().getMethod().getName() + " advised: "
                            + call.proceed());
            advisor.setMappedName("context");
            advisor.setOrder(2000);
            return advisor;
        }
    }

    static class Reports {
        @Autowired
        Database database;

        @Transactional
        @StampedeSafe
        String context() {
            return String.join(
                    " ",
                    Thread.currentThread().getName(),
                    Tenant.name(),
                    SecurityContextHolder.getContext().getAuthentication().getName(),
                    LocaleContextHolder.getLocale().toString(),
                    MDC.get("trace"),
                    "" + TransactionSynchronizationManager.isActualTransactionActive());
        }

        @StampedeSafe
        String tenant() {
            return database.read(String.valueOf(Tenant.name()));
        }

        @StampedeSafe
        int matching(Map<String, Integer> filter) {
            database.read("matching");
            return filter.size();
        }
    }
}

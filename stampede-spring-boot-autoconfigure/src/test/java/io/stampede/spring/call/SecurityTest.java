package io.stampede.spring.call;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.stampede.Mode;
import io.stampede.StampedeSafe;
import io.stampede.core.policy.SetupException;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.config.BeanDefinitionHolder;
import org.springframework.beans.factory.support.BeanDefinitionReaderUtils;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.support.SimpleThreadScope;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.access.prepost.PostFilter;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;
import org.springframework.security.config.annotation.method.configuration.EnableReactiveMethodSecurity;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import org.springframework.security.core.context.SecurityContextHolder;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Yours: method security runs on hits too. */
class SecurityTest extends FleetTest {

    private static TestingAuthenticationToken user(String name) {
        return new TestingAuthenticationToken(name, "", "ROLE_" + name);
    }

    private static void signIn(String name) {
        SecurityContextHolder.getContext().setAuthentication(user(name));
    }

    @AfterEach
    void signOut() {
        SecurityContextHolder.clearContext();
    }

    @EveryMode
    void aDeniedUserIsDeniedOnAHit(Mode mode) {
        Documents documents = app(mode, Secured.class, Documents.class).start().bean(Documents.class);
        signIn("admin");
        assertThat(List.of(documents.secret(), documents.secret())).containsOnly("secret:v1");

        signIn("guest");

        assertThatExceptionOfType(AccessDeniedException.class).isThrownBy(documents::secret);
        assertThat(database.loads()).isOne();
    }

    @EveryMode
    void postFilterLeavesTheCachedCollectionWhole(Mode mode) {
        Documents documents = app(mode, Secured.class, Documents.class).start().bean(Documents.class);

        for (String name : List.of("ann", "bob", "ann")) {
            signIn(name);
            assertThat(documents.owners()).containsExactly(name);
            assertThat(documents.byOwner()).containsOnlyKeys(name);
        }
        assertThat(database.loads()).isEqualTo(2);
    }

    @Test
    void anOrderThatPutsSecurityInsideStopsStartUp() {
        App app = app(Secured.class, Documents.class).properties("stampede.order=0");

        assertThatExceptionOfType(SetupException.class).isThrownBy(app::start).withMessageContaining("stampede.order");
    }

    @EveryMode
    void reactiveMethodSecurityRunsOnHits(Mode mode) {
        Feeds feeds = app(mode, ReactivelySecured.class, Feeds.class).start().bean(Feeds.class);
        Function<String, Mono<List<String>>> read = name ->
                feeds.owners().collectList().contextWrite(ReactiveSecurityContextHolder.withAuthentication(user(name)));

        assertThat(read.apply("ann").block()).containsExactly("ann");
        assertThat(read.apply("bob").block()).containsExactly("bob");
        assertThatExceptionOfType(AccessDeniedException.class).isThrownBy(read.apply("guest")::block);
        assertThat(database.loads()).isOne();
    }

    @Test
    void theOlderReactiveMethodSecurityWhichHasTheLastOrderRunsOnHits() {
        Feeds feeds = app(LegacySecured.class, Feeds.class).start().bean(Feeds.class);
        Function<String, Mono<String>> read =
                name -> feeds.latest().contextWrite(ReactiveSecurityContextHolder.withAuthentication(user(name)));

        assertThat(read.apply("ann").block()).isEqualTo("latest:v1");
        assertThat(read.apply("bob").block()).isEqualTo("latest:v1");
        assertThatExceptionOfType(AccessDeniedException.class).isThrownBy(read.apply("guest")::block);
        assertThat(database.loads()).isOne();
    }

    private App withDocuments(String scope) {
        return app(SecuredLast.class).prepared(context -> {
            context.getBeanFactory().registerScope("thread", new SimpleThreadScope());
            RootBeanDefinition definition = new RootBeanDefinition(Documents.class);
            definition.setLazyInit(true);
            definition.setScope(scope);
            BeanDefinitionHolder holder = new BeanDefinitionHolder(definition, "documents");
            BeanDefinitionReaderUtils.registerBeanDefinition(
                    scope.equals("thread") ? ScopedProxyUtils.createScopedProxy(holder, context, true) : holder,
                    context);
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"singleton", "prototype", "thread"})
    void securityWithALateOrderRunsOnHitsOfBeansThatAreCreatedLater(String scope) {
        Node node = withDocuments(scope).start();
        signIn("admin");
        assertThat(node.bean(Documents.class).secret()).isEqualTo("secret:v1");
        assertThat(node.bean(Documents.class).secret()).isEqualTo("secret:v1");

        signIn("guest");
        assertThatExceptionOfType(AccessDeniedException.class).isThrownBy(node.bean(Documents.class)::secret);
        assertThat(database.loads()).isOne();
    }

    @ParameterizedTest
    @ValueSource(strings = {"singleton", "prototype", "thread"})
    void anOrderThatPutsSecurityInsideIsRefusedByBeansThatAreCreatedLater(String scope) {
        Node node = withDocuments(scope).properties("stampede.order=1000").start();
        signIn("admin");

        assertThatExceptionOfType(SetupException.class)
                .isThrownBy(node.bean(Documents.class)::secret)
                .withMessageContaining("hits would skip it");
        assertThat(database.loads()).isZero();
    }

    @EnableMethodSecurity(offset = 5000)
    static class SecuredLast {}

    @EnableMethodSecurity
    static class Secured {}

    @EnableReactiveMethodSecurity
    static class ReactivelySecured {}

    @EnableReactiveMethodSecurity(useAuthorizationManager = false)
    static class LegacySecured {}

    static class Documents {
        @Autowired
        Database database;

        @PreAuthorize("hasRole('admin')")
        @StampedeSafe(ttl = "1m")
        public String secret() {
            return database.read("secret");
        }

        @PostFilter("filterObject == authentication.name")
        @StampedeSafe(ttl = "1m")
        public List<String> owners() {
            database.read("owners");
            return new ArrayList<>(List.of("ann", "bob"));
        }

        @PostFilter("filterObject.key == authentication.name")
        @StampedeSafe(ttl = "1m")
        public Map<String, Integer> byOwner() {
            database.read("byOwner");
            return new HashMap<>(Map.of("ann", 1, "bob", 2));
        }
    }

    static class Feeds {
        @Autowired
        Database database;

        @PreAuthorize("!hasRole('guest')")
        @StampedeSafe(ttl = "1m")
        public Mono<String> latest() {
            return Mono.fromSupplier(() -> database.read("latest"));
        }

        @PreAuthorize("!hasRole('guest')")
        @PostFilter("filterObject == authentication.name")
        @StampedeSafe(ttl = "1m")
        public Flux<String> owners() {
            database.read("owners");
            return Flux.just("ann", "bob");
        }
    }
}

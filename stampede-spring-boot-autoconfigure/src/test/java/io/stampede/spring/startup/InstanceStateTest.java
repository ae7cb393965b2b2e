package io.stampede.spring.startup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.stampede.KeyScope;
import io.stampede.StampedeSafe;
import io.stampede.core.policy.SetupException;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Scope;
import org.springframework.context.support.SimpleThreadScope;
import org.springframework.web.context.annotation.SessionScope;

/** Prototype and scoped beans, whose instances all share one cache. */
class InstanceStateTest extends FleetTest {

    interface Greeter {
        String greet(long id);
    }

    @SessionScope
    static class Basket implements Greeter {
        private String user;

        public String getUser() {
            return user;
        }

        public void setUser(String user) {
            this.user = user;
        }

        @Override
        @StampedeSafe(name = "greetings", key = "#id", ttl = "1m")
        public String greet(long id) {
            return user + id;
        }
    }

    @SessionScope
    static class KeyedBasket extends Basket {
        @Override
        @StampedeSafe(name = "greetings", key = "{#root.target.user, #id}", ttl = "1m")
        public String greet(long id) {
            return super.greet(id);
        }
    }

    @Scope("prototype")
    static class Stateless {
        @Autowired
        Database database;

        @Value("${greeting:hello}")
        String greeting;

        @StampedeSafe(ttl = "1m")
        public String greet(long id) {
            return greeting + database.read(id);
        }
    }

    static class HiddenClass {
        @Bean
        @Scope("prototype")
        Greeter greeter() {
            return new Basket();
        }
    }

    private App withSessions(Class<?>... beans) {
        return app(beans)
                .prepared(context -> context.getBeanFactory().registerScope("session", new SimpleThreadScope()));
    }

    @Test
    void aSessionBeanWithStateStopsStartUpUntilItsEntriesAreKeptApartOrDeclaredShared() {
        assertThatExceptionOfType(SetupException.class)
                .isThrownBy(withSessions(Basket.class)::start)
                .withMessageContainingAll("session", "[user]", "KeyScope", "stampede.caches.greetings.scoped=false");

        assertThat(withSessions(Basket.class)
                        .bean(KeyScope.class, () -> "ann")
                        .start()
                        .engine("greetings"))
                .isNotNull();
        assertThat(withSessions(Basket.class)
                        .properties("stampede.caches.greetings.scoped=false")
                        .start()
                        .engine("greetings"))
                .isNotNull();
    }

    @Test
    void aKeyThatReadsTheInstanceKeepsSessionsApart() {
        KeyedBasket basket = withSessions(KeyedBasket.class).start().bean(KeyedBasket.class);

        for (String user : List.of("ann", "bob")) {
            Caller<String> session = call(() -> {
                basket.setUser(user);
                return basket.greet(1);
            });
            assertThat(session.get()).isEqualTo(user + 1);
        }
    }

    @Test
    void instancesWithOnlyCollaboratorsAndSettingsShareEntries() {
        Node node = app(Stateless.class).start();

        assertThat(node.bean(Stateless.class).greet(1))
                .isEqualTo(node.bean(Stateless.class).greet(1));
        assertThat(database.loads()).isEqualTo(1);
    }

    @Test
    void aClassThatShowsOnlyAfterStartUpFailsItsOwnCallsAndNoOthers() {
        Node node = app(HiddenClass.class, Products.class).start();

        assertThatExceptionOfType(SetupException.class)
                .isThrownBy(() -> node.bean(Greeter.class).greet(1));
        assertThat(node.bean(Products.class).find(1)).isEqualTo("1:v1");
    }
}

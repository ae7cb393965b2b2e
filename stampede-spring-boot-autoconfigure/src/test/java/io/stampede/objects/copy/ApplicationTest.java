package io.stampede.objects.copy;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.Mode;
import io.stampede.StampedeSafe;
import io.stampede.fixture.Database;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.security.access.prepost.PostFilter;
import org.springframework.security.authentication.ProviderManager;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.authentication.dao.DaoAuthenticationProvider;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetails;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.util.MultiValueMap;

/** Copies as a running application sees them. */
class ApplicationTest extends FleetTest {

    static class Users implements UserDetailsService {
        @Autowired
        Database database;

        @Override
        @StampedeSafe(ttl = "1m")
        public UserDetails loadUserByUsername(String name) {
            database.read(name);
            return User.withUsername(name)
                    .password("{noop}secret")
                    .roles("USER")
                    .build();
        }
    }

    /** A mutable bean, which nothing but the context tells from data. */
    static class Counter {
        int count;
    }

    @EnableMethodSecurity
    static class Secured {}

    static class Lists {
        @Autowired
        Counter counter;

        @StampedeSafe(ttl = "1m")
        public List<Counter> counters() {
            return new ArrayList<>(List.of(counter, new Counter()));
        }

        @PostFilter("filterObject == authentication.name")
        @StampedeSafe(name = "shared", ttl = "1m")
        public List<String> shared() {
            return new ArrayList<>(List.of("ann", "bob"));
        }

        @PostFilter("filterObject == authentication.name")
        @StampedeSafe(ttl = "1m")
        public List<String> immutable() {
            return List.of("ann", "bob");
        }
    }

    static final class Defaults {
        static final Counter GUEST = new Counter();

        private Defaults() {}
    }

    interface Directory {
        Counter find();
    }

    static class EmptyDirectory implements Directory {
        private static final Counter NOBODY = new Counter();

        @Override
        public Counter find() {
            return NOBODY;
        }
    }

    static class ProxiedDirectory implements Directory {
        private static final Counter NOBODY = new Counter();

        @Override
        public Counter find() {
            return NOBODY;
        }
    }

    /** It is no bean and is not {@code AutoCloseable}. */
    static final class Client {
        int calls;
    }

    static class Visitors {
        private final Client client = new Client();

        @Autowired
        Directory directory;

        @StampedeSafe(ttl = "1m")
        public Set<Counter> guests() {
            return new HashSet<>(Set.of(Optional.<Counter>empty().orElseGet(() -> Defaults.GUEST), new Counter()));
        }

        @StampedeSafe(ttl = "1m")
        public Counter found() {
            return directory.find();
        }

        @StampedeSafe(ttl = "1m")
        public List<Client> clients() {
            return List.of(client, new Client());
        }

        public Client client() {
            return client;
        }
    }

    static final class Rate {
        int percent;
    }

    /** The application never uses this class, and could not initialize it. */
    static final class Legacy {
        static final Rate RATE = missingRate();

        private Legacy() {}

        private static Rate missingRate() {
            throw new IllegalStateException("No legacy rate is configured");
        }
    }

    static class Rates {
        private static final MultiValueMap<String, String> NO_FILTERS = new LinkedMultiValueMap<>();

        @Autowired
        Database database;

        @StampedeSafe(ttl = "1m")
        public Rate rate(boolean legacy) {
            database.read("rate");
            return legacy ? Legacy.RATE : new Rate();
        }

        @StampedeSafe(ttl = "1m")
        public MultiValueMap<String, String> filters() {
            return NO_FILTERS;
        }
    }

    @AfterEach
    void signOut() {
        SecurityContextHolder.clearContext();
    }

    @Test
    void aCachedUserCanLogInAgainAfterTheirPasswordWasErased() {
        UserDetailsService users = app(Mode.LOCAL, Users.class).start().bean(UserDetailsService.class);
        ProviderManager logins = new ProviderManager(new DaoAuthenticationProvider(users));

        for (int i = 0; i < 3; i++) {
            Authentication login =
                    logins.authenticate(UsernamePasswordAuthenticationToken.unauthenticated("ann", "secret"));

            assertThat(login.isAuthenticated()).isTrue();
            assertThat(((UserDetails) login.getPrincipal()).getPassword()).isNull();
        }
        assertThat(database.loads()).isOne();
    }

    @Test
    void aBeanInAValueKeepsItsIdentity() {
        Node node = app(Mode.LOCAL, Lists.class, Counter.class).start();
        node.bean(Lists.class).counters().forEach(counter -> counter.count++);

        List<Counter> hit = node.bean(Lists.class).counters();

        assertThat(hit.get(0)).isSameAs(node.bean(Counter.class));
        assertThat(hit.get(1).count).isZero();
    }

    @ParameterizedTest
    @EnumSource(names = {"LOCAL", "LEASE"})
    void whatOutlivesTheCallKeepsItsIdentityAndWhatItCreatesIsCopied(Mode mode) {
        Visitors visitors =
                app(mode, Visitors.class, EmptyDirectory.class).start().bean(Visitors.class);
        SoftAssertions softly = new SoftAssertions();
        for (int call = 0; call < 3; call++) {
            Set<Counter> guests = visitors.guests();
            softly.assertThat(guests.remove(Defaults.GUEST)).as("a constant").isTrue();
            softly.assertThat(guests.iterator().next().count++).isZero();
            softly.assertThat(visitors.found()).as("another bean's constant").isSameAs(EmptyDirectory.NOBODY);
            List<Client> clients = visitors.clients();
            softly.assertThat(clients.get(0)).as("the bean's client").isSameAs(visitors.client());
            softly.assertThat(clients.get(1).calls++).isZero();
        }
        softly.assertAll();
    }

    @Test
    void aConstantIsFoundInABeanBehindAnInterfaceProxy() {
        Directory proxy = (Directory) new ProxyFactory(new ProxiedDirectory()).getProxy();
        Visitors visitors = app(Mode.LOCAL, Visitors.class)
                .bean(Directory.class, proxy)
                .start()
                .bean(Visitors.class);
        visitors.found();

        assertThat(visitors.found()).isSameAs(ProxiedDirectory.NOBODY);
    }

    @ParameterizedTest
    @EnumSource(names = {"LOCAL", "LEASE"})
    void aClassThatCannotBeInitializedHoldsNoConstant(Mode mode) {
        Rates rates = app(mode, Rates.class).start().bean(Rates.class);

        for (int call = 0; call < 3; call++) {
            assertThat(rates.rate(false).percent++).isZero();
        }
        assertThat(database.loads()).isOne();
    }

    @Test
    void aLibrarysMapInAStaticFieldIsCopiedAsTheJdksAre() {
        Rates rates = app(Mode.LOCAL, Rates.class).start().bean(Rates.class);
        rates.filters();

        rates.filters().add("owner", "ann");

        assertThat(rates.filters()).isEmpty();
    }

    @Test
    void postFilterGetsItsOwnCollectionWhereTheCachedOneIsShared() {
        Lists lists = app(Mode.LOCAL, Secured.class, Lists.class, Counter.class)
                .properties("stampede.caches.shared.copy=false")
                .start()
                .bean(Lists.class);

        for (String name : List.of("ann", "bob", "ann")) {
            SecurityContextHolder.getContext().setAuthentication(new TestingAuthenticationToken(name, "", "ROLE_USER"));

            assertThat(lists.shared()).containsExactly(name);
            assertThat(lists.immutable()).containsExactly(name);
        }
    }
}

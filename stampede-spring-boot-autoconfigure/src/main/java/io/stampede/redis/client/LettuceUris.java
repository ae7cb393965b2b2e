package io.stampede.redis.client;

import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration.WithAuthentication;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisSocketConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConverters;

/**
 * Makes addresses as Spring Data does, with the application's credentials and its settings for TLS. Lettuce has no
 * getter for those that the application's client has.
 */
final class LettuceUris {

    static final Duration HANDSHAKE = Duration.ofSeconds(5);

    private final LettuceConnectionFactory factory;
    private final LettuceClientConfiguration settings;
    private final RedisConfiguration configuration;
    private final @Nullable RedisCredentialsProvider provider;

    LettuceUris(LettuceConnectionFactory factory, RedisConfiguration configuration) {
        this.factory = factory;
        this.configuration = configuration;
        settings = factory.getClientConfiguration();
        provider = settings.getRedisCredentialsProviderFactory()
                .map(providers -> providers.createCredentialsProvider(configuration))
                .orElse(null);
    }

    /** The address of one server among several. */
    RedisURI of(String host, int port, int database) {
        return withSettings(authenticated(RedisURI.Builder.redis(host, port).withDatabase(database)));
    }

    /** The address of a single server, or that of the Sentinels. */
    RedisURI ofPrimary() {
        if (configuration instanceof RedisSentinelConfiguration sentinels) {
            return ofSentinels(sentinels);
        }
        if (configuration instanceof RedisSocketConfiguration socket) {
            return authenticated(RedisURI.Builder.socket(socket.getSocket())
                    .withDatabase(factory.getDatabase())
                    .withTimeout(HANDSHAKE));
        }
        return of(factory.getHostName(), factory.getPort(), factory.getDatabase());
    }

    private RedisURI ofSentinels(RedisSentinelConfiguration sentinels) {
        RedisURI uri = withSettings(LettuceConverters.sentinelConfigurationToRedisURI(sentinels));
        uri.setDatabase(factory.getDatabase());
        uri.getSentinels().forEach(this::withSettings);
        if (provider != null) {
            uri.setCredentialsProvider(provider);
        }
        settings.getRedisCredentialsProviderFactory()
                .map(providers -> providers.createSentinelCredentialsProvider(sentinels))
                .ifPresent(own -> uri.getSentinels().forEach(sentinel -> sentinel.setCredentialsProvider(own)));
        return uri;
    }

    /** A user without a password logs in with an empty one. */
    private RedisURI authenticated(RedisURI.Builder uri) {
        if (provider != null) {
            uri.withAuthentication(provider);
        } else if (configuration instanceof WithAuthentication login) {
            String user = login.getUsername();
            Optional<char[]> password = login.getPassword().toOptional();
            if (user != null && !user.isBlank()) {
                uri.withAuthentication(user, password.orElse(new char[0]));
            } else {
                password.ifPresent(uri::withPassword);
            }
        }
        return uri.build();
    }

    private RedisURI withSettings(RedisURI uri) {
        uri.setSsl(settings.isUseSsl());
        uri.setVerifyPeer(settings.getVerifyMode());
        uri.setStartTls(settings.isStartTls());
        uri.setTimeout(HANDSHAKE);
        settings.getClientName().ifPresent(uri::setClientName);
        return uri;
    }
}

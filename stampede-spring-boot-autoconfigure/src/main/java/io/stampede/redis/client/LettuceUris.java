package io.stampede.redis.client;

import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.Objects;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.RedisCredentialsProviderFactory;

/** Makes the address of one server among several, with the application's credentials and its settings for TLS. */
final class LettuceUris {

    static final Duration HANDSHAKE = Duration.ofSeconds(5);

    private final LettuceClientConfiguration settings;
    private final RedisCredentialsProvider credentials;

    LettuceUris(LettuceClientConfiguration settings, RedisConfiguration configuration) {
        this.settings = settings;
        credentials = Objects.requireNonNull(settings.getRedisCredentialsProviderFactory()
                .orElseGet(() -> new RedisCredentialsProviderFactory() {})
                .createCredentialsProvider(configuration));
    }

    RedisURI of(String host, int port, int database) {
        RedisURI.Builder uri = RedisURI.Builder.redis(host, port)
                .withDatabase(database)
                .withAuthentication(credentials)
                .withSsl(settings.isUseSsl())
                .withVerifyPeer(settings.getVerifyMode())
                .withStartTls(settings.isStartTls())
                .withTimeout(HANDSHAKE);
        settings.getClientName().ifPresent(uri::withClientName);
        return uri.build();
    }
}

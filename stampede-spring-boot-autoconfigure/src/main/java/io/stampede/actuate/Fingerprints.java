package io.stampede.actuate;

import io.stampede.key.Keys;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/**
 * Gives each key a fingerprint, which identifies the key without revealing it. The secret behind the fingerprints is
 * random, so they hold only on this node and until it restarts.
 *
 * <p>A fingerprint is a label followed by an HMAC of the key. Keys are sorted into 4,096 buckets by their hash codes,
 * and the label names the bucket. A search for one fingerprint among a million keys then computes only a few hundred
 * HMACs. Labels are shuffled, so a label reveals only which keys share a bucket.
 */
final class Fingerprints {

    private static final String PREFIX = "fp-";
    private static final String ALGORITHM = "HmacSHA256";
    private static final int LABEL_DIGITS = 3;
    private static final int BUCKETS = 1 << (4 * LABEL_DIGITS);
    private static final int MAC_BYTES = 7;
    private static final Pattern FORM = Pattern.compile(PREFIX + "[0-9a-f]{" + (LABEL_DIGITS + 2 * MAC_BYTES) + "}");

    private final SecretKeySpec secret;
    private final int[] labels;

    Fingerprints() {
        SecureRandom random = new SecureRandom();
        byte[] bytes = new byte[32];
        random.nextBytes(bytes);
        secret = new SecretKeySpec(bytes, ALGORITHM);
        List<Integer> shuffled =
                new ArrayList<>(IntStream.range(0, BUCKETS).boxed().toList());
        Collections.shuffle(shuffled, random);
        labels = shuffled.stream().mapToInt(Integer::intValue).toArray();
    }

    static boolean isFingerprint(String text) {
        return FORM.matcher(text).matches();
    }

    String of(Object key) {
        try {
            Mac mac = Mac.getInstance(ALGORITHM);
            mac.init(secret);
            byte[] code = mac.doFinal(Keys.print(key).getBytes(StandardCharsets.UTF_8));
            return PREFIX
                    + HexFormat.of().toHexDigits(label(key), LABEL_DIGITS)
                    + HexFormat.of().formatHex(code, 0, MAC_BYTES);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    Predicate<Object> matching(String fingerprint) {
        int label = HexFormat.fromHexDigits(fingerprint, PREFIX.length(), PREFIX.length() + LABEL_DIGITS);
        return key -> label(key) == label && of(key).equals(fingerprint);
    }

    /**
     * The label of a key's bucket. The multiplication mixes the bits of the hash code, so that similar ids spread out.
     */
    private int label(Object key) {
        return labels[(key.hashCode() * 0x9E3779B9) >>> (Integer.SIZE - 4 * LABEL_DIGITS)];
    }
}

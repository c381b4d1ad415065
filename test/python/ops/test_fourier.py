import tensorflow as tf
from harness import COMPLEXES, Graph, Row, T, c64, c128, f32, f64, table


def square_spectrum(x):
    return tf.signal.irfft2d(tf.signal.rfft2d(x, [3, 4]) ** 2, [3, 4])


test_rows = table(
    Row("FFT", T(2, 12), over=COMPLEXES),
    # These lengths have a large prime factor.
    Row("FFT", c64(2, 74)),
    Row("IFFT", c64(101)),
    Row("FFT", c64(3, 1)),
    Row("FFT", c64(2, 0)),
    Row("IFFT", T(2, 3, 7), over=COMPLEXES),
    Row("RFFT", f32(2, 10), [9]),
    Row("RFFT", f64(16), [16], Tcomplex=c128),
    Row("RFFT", f32(4), [8], refused="needs 8 elements"),
    Row("IRFFT", c64(2, 6), [9]),
    Row("IRFFT", c64(2, 3), [8], refused="needs 5 elements"),
    Row("IRFFT", c128(5), [8], Treal=f64),
    Row("FFT2D", T(2, 4, 6), over=COMPLEXES),
    Row("IFFT2D", c64(5, 3)),
    Row("FFT3D", c128(3, 4, 5)),
    Row("IFFT3D", c64(2, 2, 3, 4)),
    Row("FFT2D", c64(0, 3)),
    Row("FFT3D", c64(2, 3), refused="3-D"),
    Row("RFFT2D", f32(2, 5, 7), [4, 6]),
    Row("RFFT3D", f64(3, 4, 5), [3, 2, 5], Tcomplex=c128),
    Row("RFFT2D", f32(3, 4), [4, 4], refused="needs 4 elements along axis 0"),
    Row("RFFT2D", f32(3, 4), [4], refused="fft_length"),
    # No real signal has these spectra.
    Row("IRFFT2D", c64(2, 5, 5), [4, 6]),
    Row("IRFFT3D", c128(3, 4, 3), [3, 4, 5], Treal=f64),
    Graph("RFFT2D IRFFT2D", square_spectrum, f64(2, 3, 4), gradient=1),
)

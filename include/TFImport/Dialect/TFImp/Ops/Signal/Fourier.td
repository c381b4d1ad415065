//===- Fourier.td - Fourier transforms along the last axis ----------------===//

include "TFImport/Dialect/TFImp/TFImpBase.td"

def Spectrum : MinRank<1, TypeVar<"Tcomplex", Complexes, "complex64">>;
def Signal : MinRank<1, TypeVar<"Treal", ["float32", "float64"], "float32">>;

class FourierOp<string name, string summary, TFImp_Tensor from, TFImp_Tensor to,
                dag rest = (ins)> : TFImp_Op<name, summary> {
  let arguments = !con((ins from:$input), rest);
  let results = (outs to:$output);
}

def FFTOp : FourierOp<"FFT", "Fourier transform", Spectrum, Spectrum>;
def IFFTOp : FourierOp<"IFFT", "The inverse of `FFT`", Spectrum, Spectrum>;
def RFFTOp : FourierOp<"RFFT", "The first half of the `FFT` of a real signal",
                       Signal, Spectrum, (ins Vec<Int32>:$fft_length)>;
def IRFFTOp : FourierOp<"IRFFT", "The inverse of `RFFT`", Spectrum, Signal,
                        (ins Vec<Int32>:$fft_length)>;

//! PNG files.

use anyhow::{Result, ensure};
use png::{BitDepth, ColorType};
use std::io::{BufRead, Seek};

/// It keeps the kernel's indices within an `int`, and its grid within every device's limits.
const MAX_SIDE: u32 = 20_000;

/// A grey or colour picture, with or without alpha.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    pub(crate) width: u32,
    pub(crate) height: u32,
    pub(crate) color: ColorType,
    pub(crate) depth: BitDepth,
    /// Row by row, with the channels of a pixel together.
    pub(crate) samples: Vec<u16>,
}

impl Picture {
    /// Reads a PNG of any kind. A palette becomes colour, and less than 8 bits become 8.
    pub fn decode(file: impl BufRead + Seek) -> Result<Self> {
        let mut decoder = png::Decoder::new(file);
        decoder.set_transformations(png::Transformations::EXPAND);
        let mut reader = decoder.read_info()?;
        let (width, height) = reader.info().size();
        ensure!(
            width.max(height) <= MAX_SIDE,
            "it is {width} x {height}, and the limit is {MAX_SIDE} pixels a side"
        );
        let mut bytes = vec![0; reader.output_buffer_size().unwrap_or_default()];
        let frame = reader.next_frame(&mut bytes)?;
        let bytes = &bytes[..frame.buffer_size()];
        let samples = match frame.bit_depth {
            BitDepth::Sixteen => {
                (bytes.as_chunks().0.iter().copied().map(u16::from_be_bytes)).collect()
            }
            _ => bytes.iter().copied().map(u16::from).collect(),
        };
        Ok(Self {
            width: frame.width,
            height: frame.height,
            color: frame.color_type,
            depth: frame.bit_depth,
            samples,
        })
    }

    /// The picture as a PNG file.
    pub fn encode(&self) -> Result<Vec<u8>> {
        let bytes: Vec<u8> = match self.depth {
            BitDepth::Sixteen => self.samples.iter().flat_map(|s| s.to_be_bytes()).collect(),
            _ => self.samples.iter().map(|&sample| sample as u8).collect(),
        };
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.width, self.height);
        encoder.set_color(self.color);
        encoder.set_depth(self.depth);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&bytes)?;
        writer.finish()?;
        Ok(file)
    }
}
